#include "tools/info/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ucp/api/ucp.h>

#include <array>

#include "algorithms/composition.hpp"
#include "topo/locality.hpp"
#include "transport/ucp/performance.hpp"

namespace ucg::info {
namespace {

std::string describe_needs(const Algorithm& algorithm) {
  constexpr auto names = std::to_array<std::pair<unsigned, const char*>>({
      {needs::small_datatype, "small datatype"},
      {needs::bound_ranks, "bound ranks"},
      {needs::even_nodes, "even nodes"},
      {needs::consecutive_nodes, "consecutive nodes"},
      {needs::even_sockets, "even sockets"},
      {needs::shared_sockets, "shared sockets"},
      {needs::power_of_two, "a power of two"},
  });
  std::vector<const char*> wanted;
  if (traits_of(algorithm.collective).reduces && algorithm.order == Order::any)
    wanted.push_back("commutative op");
  for (const auto& [need, name] : names)
    if ((algorithm.needs & need) != 0) wanted.push_back(name);
  if (composition_of(algorithm) != nullptr) wanted.push_back("memory for a mock-up");
  return wanted.empty() ? "-" : fmt::to_string(fmt::join(wanted, ", "));
}

}  // namespace

void print_versions() {
  fmt::print("UCG {}, built for UCX {}.{}, running on UCX {}\n", UCG_VERSION, UCP_API_MAJOR,
             UCP_API_MINOR, ucp_get_version_string());
}

// In the form of ucx.conf.
void print_settings(const Settings& settings) {
  for (const Setting& setting : settings.listing) {
    fmt::print("# {}", setting.help);
    if (setting.value != setting.default_value)
      fmt::print(" (default: '{}')", setting.default_value);
    fmt::print("\n{}={}\n", setting.variable, setting.shown);
  }
}

void print_topology() {
  const Locality here = detect_locality();
  const auto label = [](std::int32_t value, std::string_view prefix) {
    return value == Place::unbound ? "unbound: the binding spans several"
                                   : fmt::format("{}{}", prefix, value);
  };
  fmt::print("Node:         {:016x} (equal where ranks can share memory)\n", here.host);
  fmt::print("Socket:       {}\n", label(here.socket, ""));
  fmt::print("NUMA domain:  {}\n", label(here.numa, "that of CPU "));
  fmt::print("L3 cache:     {}\n",
             here.cache_bytes > 0 ? label(here.cache, "that of CPU ") : "none");
  fmt::print("Bound CPUs:   {}, from CPU {}\n", here.bound_cpus, here.first_cpu);
  fmt::print("Usable CPUs:  {} (with more ranks than these, waits yield at once)\n",
             here.machine_cpus);
  Worker worker;
  fmt::print("UCX:          {}\n", ucp_get_version_string());
  fmt::print("Devices:      {}\n", fmt::join(worker.ucp().resources(), " "));
  const Wire wire = nominal_wire(worker, 1);
  fmt::print(
      "Link:         {}\n",
      wire.megabytes_a_second == 0
          ? "tells no rate"
          : fmt::format("{:.3g} Gbit/s, {} ns", wire.megabytes_a_second / 125.0, wire.latency_ns));
}

void print_algorithms() {
  constexpr std::string_view row = "{:<20} {:>2}  {:<41}  {:<12}  {}\n";
  fmt::print(row, "collective", "id", "algorithm", "reproducible", "needs");
  for (const Collective collective : all_collectives) {
    const CollectiveTraits& traits = traits_of(collective);
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      const char* reproducible = algorithm.order == Order::fixed ? "yes" : "no";
      fmt::print(row, traits.name, algorithm.id == 0 ? "-" : fmt::to_string(algorithm.id),
                 algorithm.name, traits.reduces ? reproducible : "-", describe_needs(algorithm));
    }
  }
}

}  // namespace ucg::info
