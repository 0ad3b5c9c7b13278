// What happens when an algorithm does not fit a call.
#pragma once

#include "select/select.hpp"

namespace ucg {

// What a call on a layout rules out.
class Obstacles {
 public:
  Obstacles(const Policy& policy, const Layout& layout, const Call& call);

  bool allow(const Algorithm& algorithm) const { return against(algorithm) == 0; }

  struct Detour {
    const Fallback* fallback;     // null if the algorithm fits
    const Algorithm* substitute;  // null for `auto`
  };
  Detour detour(const Algorithm& asked) const;

 private:
  unsigned against(const Algorithm& algorithm) const;

  Call call_;
  Rank ranks_;
  MockupLimits limits_;
  unsigned unmet_;
};

}  // namespace ucg
