// Chooses the algorithm for a call, only from facts that all ranks share.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/cost/calibration.hpp"
#include "algorithms/registry.hpp"
#include "algorithms/segments.hpp"
#include "topo/layout.hpp"

namespace ucg {

// A component other than builtin. `plugin` is the one that UCX_BUILTIN_PLUGIN names.
enum class ComponentId : std::uint8_t { none, ucc, plugin };
// Ends in a NUL.
std::string_view name_of(ComponentId component);

// What a variable or a hint asks for. The default is `auto`.
struct Preference {
  const Algorithm* algorithm = nullptr;
  bool host = false;
  ComponentId component = ComponentId::none;
  // Only in a hint. 0 for these two: the cost model's.
  std::uint32_t radix = 0;
  std::uint64_t segment = 0;

  bool operator==(const Preference&) const = default;
};

// Reads an id, a name in any letter case, `auto`, `0`, `host` or a component.
std::optional<Preference> parse_preference(Collective collective, std::string_view text);
// The algorithm's name, `auto`, `host` or the component's. Ends in a NUL.
std::string_view name_of(Preference preference);
// The same for a hint, in which "radix=4" and "segment=64K" may follow an algorithm. The radix is
// at most 32, and the segment a power of two below 4G.
std::optional<Preference> parse_hint(Collective collective, std::string_view text);
std::string spelling_of(Preference hint);
// All that parse_preference accepts, for a message.
std::string preference_choices(Collective collective);

struct Rule;

// PGMPITuneLib's limits on a mock-up's memory, in bytes.
struct MockupLimits {
  std::uint64_t messages = 100'000'000, ints = 200'000;

  bool operator==(const MockupLimits&) const = default;
};

// The settings that bear on a choice.
struct Policy {
  std::array<Preference, collective_count> preferences{};
  std::shared_ptr<const std::vector<Rule>> rules;  // null if there are none
  MockupLimits mockup_limits;
  Degrees degrees;
  std::uint64_t large_datatype = 32;
  bool reproducible = false;
  bool shared_memory = true;
  Calibration calibration{};
};

struct Call {
  Collective collective;
  // Geometry::split: the vector. equal: one block. shared_counts: the mean block, rounded up.
  // private_counts: the mean block with data, as the ranks have lately agreed, or else 0.
  std::uint64_t bytes = 0;
  std::uint64_t element_size = 1;  // shared only in a reduction; 1 elsewhere
  bool commutative = true;
  bool predefined_op = true;
  // Only rules look at the next three.
  bool in_place = false;     // only of the all-to-alls, where all ranks are or none is
  bool equal_blocks = true;  // these two only with shared_counts
  std::uint64_t total = 0;   // bytes in all blocks
  // Each is a power of two, or 0 if it is unknown or says nothing new.
  std::uint64_t largest = 0;    // shared_counts: the longest block, rounded up
  std::uint32_t peers = 0;      // private_counts: the most for which a rank has data, rounded up
  bool rounds_to_half = false;  // a sum or product of float16 or bfloat16
};

// What made a choice.
enum class Origin : std::uint8_t { automatic, variable, hint, reproducible, rule };
std::string_view name_of(Origin origin);

// One step away from what was asked for.
struct Fallback {
  std::string_view name;     // for the report, such as "non_commutative"
  std::string_view message;  // for standard error; empty if this fallback is silent
};

struct Choice {
  const Algorithm* algorithm = nullptr;  // null: the host
  Parameters parameters;
  // The most bytes of a block that one pass of the schedule moves; 0 for all of it. It is 0 for
  // equal and shared_counts unless every range holds one block. With private_counts, it is the
  // longest block that is relayed.
  std::uint64_t segment = 0;
  std::uint32_t segments_in_flight = 1;
  std::uint32_t window = 0;       // as in Segmenting
  std::uint64_t nanoseconds = 0;  // the forecast
  // If it takes the call. The algorithm, which is then `auto`'s, runs otherwise.
  ComponentId component = ComponentId::none;
  Origin origin = Origin::automatic;
  const Rule* rule = nullptr;        // the one that matched, even if it said `auto`
  const Algorithm* asked = nullptr;  // set if there are fallbacks
  std::vector<const Fallback*> fallbacks;
};

// Whether the hint or the variable chooses the host.
bool chooses_host(const Policy& policy, std::optional<Preference> hint, Collective collective);
// The rule, if any, that chooses the host whatever the layout.
const Rule* host_rule(const Policy& policy, std::optional<Preference> hint, Rank ranks,
                      const Call& call);

// Whether the choice for a collective with private counts can depend on their sizes.
bool chooses_by_size(const Policy& policy, const Layout& layout, Collective collective);

// A hint of `auto` means the built-in choice, whereas the variable's leaves it to the rules.
Choice choose(const Policy& policy, std::optional<Preference> hint, const Layout& layout,
              const Call& call);

// An algorithm with its best settings for a call, and the time that the cost model expects.
struct Candidate {
  const Algorithm* algorithm;
  Parameters parameters;
  std::uint64_t segment;
  std::uint64_t nanoseconds;
  std::uint32_t segments_in_flight = 1;
};

// Every algorithm that `auto` may choose for the call, its choice first and the slowest last.
std::vector<Candidate> candidates(const Policy& policy, const Layout& layout, const Call& call);

}  // namespace ucg
