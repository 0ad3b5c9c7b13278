// The choices of algorithm for one set of members, remembered, so that a warm call makes one
// comparison.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "builtin/component.hpp"
#include "select/select.hpp"
#include "ucg/hints.hpp"
#include "ucg/report.hpp"

namespace ucg {

class Context;

struct Decision {
  Routine* routine = nullptr;  // null for the host, and if UCX_BUILTIN_FALLBACK=error refuses
  const Rule* host_rule = nullptr;
  const char* algorithm = nullptr;
  std::uint64_t segment = 0;
  Report::Tally* tally = nullptr;  // null without a report
};

class Decisions {
 public:
  Decisions(Context& context, const Members& members) : context_(context), members_(members) {}

  // Neither hint nor variable may be the host. The result lasts until the next call.
  const Decision& decide(const Call& call, Hints::Code hint) {
    const Key key{call.total != 0 ? call.total : call.bytes, call.element_size, call.collective,
                  static_cast<std::uint8_t>(8 * call.in_place + 4 * call.commutative +
                                            2 * call.predefined_op + call.equal_blocks),
                  hint};
    const Entry* latest = latest_[index_of(call.collective)];
    if (latest != nullptr && latest->first == key) [[likely]]
      return latest->second;
    return find(key, call);
  }

  // For UCG's own collectives: whatever the settings say, and not for the report.
  Routine& internal(const Call& call);
  Routine& barrier() {
    if (barrier_ == nullptr) barrier_ = &internal({Collective::barrier});
    return *barrier_;
  }

 private:
  struct Key {
    std::uint64_t bytes, element_size;
    Collective collective;
    std::uint8_t flags;
    Hints::Code hint;

    bool operator==(const Key&) const = default;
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
    std::unique_ptr<Routine> routine;
  };

  const Decision& find(const Key& key, const Call& call);
  Decision make(const Call& call, Hints::Code hint);
  Routine& routine_for(const Choice& choice);
  void name_substitute(const Rule& rule);
  void explain_fallbacks(const Choice& choice);

  Context& context_;
  const Members& members_;
  std::array<const Entry*, collective_count> latest_{};
  std::unordered_map<Key, Decision, Hash> decisions_;
  std::vector<Prepared> routines_;
  Routine* barrier_ = nullptr;
};

}  // namespace ucg
