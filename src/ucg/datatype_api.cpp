// The C API's datatypes.
#include <ucg/ucg.h>

#include <span>
#include <vector>

#include "datatype/handle.hpp"
#include "transport/header.hpp"
#include "util/error.hpp"
#include "util/log.hpp"

namespace {

void require(bool condition, const char* why) {
  if (!condition) throw ucg::Error(UCS_ERR_INVALID_PARAM, std::string("invalid datatype: ") + why);
}

ucg_datatype_h create(std::span<const ucg_run_t> given, std::ptrdiff_t extent) {
  std::vector<ucg::Datatype::Run> runs;
  std::vector<std::shared_ptr<const ucg::Datatype>> inners;
  runs.reserve(given.size());
  std::size_t size = 0;
  for (const ucg_run_t& run : given) {
    const std::size_t item = run.inner != nullptr ? run.inner->size() : run.bytes;
    std::size_t bytes = 0;
    require(
        !__builtin_mul_overflow(run.count, item, &bytes) && bytes < ucg::message_bytes_limit - size,
        "it is too large");
    size += bytes;
    runs.push_back({run.offset, run.count, run.stride, item, run.inner});
    if (run.inner != nullptr && (inners.empty() || inners.back().get() != run.inner))
      inners.push_back(run.inner->callers_share);
  }
  require(size > 0, "it has no bytes");
  const auto datatype = std::make_shared<ucg_datatype>(runs, extent, std::move(inners));
  datatype->callers_share = datatype;
  return datatype.get();
}

}  // namespace

ucs_status_t ucg_datatype_create(const ucg_run_t* runs, size_t run_count, ptrdiff_t extent,
                                 ucg_datatype_h* datatype) {
  try {
    *datatype = create({runs, run_count}, extent);
    return UCS_OK;
  } catch (...) {
    return ucg::explain_current_exception();
  }
}

void ucg_datatype_destroy(ucg_datatype_h datatype) {
  const std::shared_ptr<const ucg::Datatype> until_return = std::move(datatype->callers_share);
}
