// What Highway's dispatch takes from libhwy, which would bring the system's libstdc++ into a rank.
#include "runtime/cpu_targets.hpp"

namespace hwy {

std::int64_t SupportedTargets() { return ucg::cpu_targets(); }

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy
