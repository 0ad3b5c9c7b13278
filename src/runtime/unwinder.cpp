// Each of UCG's libraries has its own copy of GCC's unwinder. A copy learns the sizes of the
// registers as it first unwinds, and until then aborts on an exception that another has thrown.
#include <unwind.h>

namespace {

[[gnu::constructor]] void start_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context* /*frame*/, void* /*unused*/) { return _URC_END_OF_STACK; },
                    nullptr);
}

}  // namespace
