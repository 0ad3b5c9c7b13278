// What makes libucg_builtin a UCX module.
#include "builtin/module.hpp"
#include "builtin/executor.hpp"
#include "builtin/plan.hpp"

namespace ucg {
namespace {

std::unique_ptr<Routine> make_routine(const Members& members, const Algorithm& algorithm,
                                      const Parameters& parameters) {
  return std::make_unique<PlanCache>(members, algorithm, parameters);
}

std::unique_ptr<Execution> make_execution() { return std::make_unique<Executor>(); }

constexpr Component builtin{UCG_VERSION, make_routine, make_execution};

}  // namespace
}  // namespace ucg

extern "C" [[gnu::visibility("default")]] ucs_status_t ucs_module_global_init() {
  ucg_claim_settings();
  return ucg_component_register(&ucg::builtin);
}
