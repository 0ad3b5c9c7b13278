// What makes libucg_builtin a UCX module.
#include "builtin/module.hpp"
#include "builtin/pipeline.hpp"
#include "builtin/plan.hpp"

namespace ucg {
namespace {

std::unique_ptr<PlanCache> make_plan_cache(const Members& members, const Algorithm& algorithm,
                                           const Parameters& parameters) {
  return std::make_unique<BuiltinPlanCache>(members, algorithm, parameters);
}

std::unique_ptr<Task> make_task() { return std::make_unique<Pipeline>(); }

constexpr BuiltinModule builtin{UCG_VERSION, make_plan_cache, make_task};

}  // namespace
}  // namespace ucg

extern "C" [[gnu::visibility("default")]] ucs_status_t ucs_module_global_init() {
  ucg_claim_settings();
  return ucg_builtin_register(&ucg::builtin);
}
