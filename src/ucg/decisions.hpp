// The choices of algorithm for one set of members, remembered, so that a warm call makes one
// comparison.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "builtin/module.hpp"
#include "select/select.hpp"
#include "ucg/config/hints.hpp"
#include "ucg/report/report.hpp"

namespace ucg {

class Context;

struct Decision {
  // Null for the host or a component, and if UCX_BUILTIN_FALLBACK=error refuses the call.
  PlanCache* plans = nullptr;
  ComponentId component = ComponentId::none;
  const Rule* host_rule = nullptr;
  const char* algorithm = nullptr;
  Segmenting segmenting;
  std::uint32_t signature = 0;  // of all but the size on which the schedule depends
  Stats* stats = nullptr;       // null without a report
  Seconds forecast{0};
};

class Decisions {
 public:
  Decisions(Context& context, const Members& members) : context_(context), members_(members) {}

  // Neither hint nor variable may be the host. The result lasts until the next call.
  // Without `may_use_components`, it is for a call that its component does not serve.
  [[gnu::always_inline]] const Decision& decide(const Call& call, Hints::Code hint,
                                                bool may_use_components = true) {
    const Key key{call.total != 0 ? call.total : call.bytes,
                  call.element_size,
                  call.collective,
                  static_cast<std::uint8_t>(16 * call.rounds_to_half + 8 * call.in_place +
                                            4 * call.commutative + 2 * call.predefined_op +
                                            call.equal_blocks),
                  hint,
                  static_cast<std::uint8_t>(std::bit_width(call.largest | call.peers)),
                  may_use_components};
    const Entry* latest = latest_[index_of(call.collective)];
    if (latest != nullptr && latest->first == key) [[likely]]
      return latest->second;
    return find(Key(key), Call(call));  // copies, so that a hit keeps both in registers
  }

  // For UCG's own collectives: whatever the settings say, and not for the report.
  PlanCache& internal(const Call& call);
  PlanCache& barrier() {
    if (barrier_ == nullptr) barrier_ = &internal({Collective::barrier});
    return *barrier_;
  }

 private:
  struct Key {
    std::uint64_t bytes, element_size;
    Collective collective;
    std::uint8_t flags;
    Hints::Code hint;
    std::uint8_t distribution;  // of blocks that differ
    bool may_use_components;

    [[gnu::always_inline]] bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return (key.bytes * collective_count) + index_of(key.collective);
    }
  };
  using Entry = std::pair<const Key, Decision>;

  struct Prepared {
    const Algorithm* algorithm;
    Parameters parameters;
    std::unique_ptr<PlanCache> plans;
  };

  const Decision& find(const Key& key, const Call& call);
  Decision make(const Call& call, const Key& key);
  PlanCache& plans_for(const Choice& choice);
  Stats* stats_of(const Report::Key& row);
  void name_substitute(const Rule& rule);
  void explain_fallbacks(const Choice& choice);

  Context& context_;
  const Members& members_;
  std::array<const Entry*, collective_count> latest_{};
  std::unordered_map<Key, Decision, Hash> decisions_;
  std::vector<Prepared> plan_caches_;
  PlanCache* barrier_ = nullptr;
};

}  // namespace ucg
