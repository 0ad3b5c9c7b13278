#include "tools/sim/platform.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <system_error>
#include <unordered_map>

namespace ucg::sim {
namespace {

namespace s4u = simgrid::s4u;

constexpr double second = 1e9;

// Half of a fabric's latency lies in the two adapters, and the rest in a route of four links.
constexpr double share_of_adapters = 1.0 / 2;
constexpr double share_of_link = 1.0 / 8;

// A network as a platform file describes it. That format outlasts the functions that build one.
struct Cluster {
  std::string_view topology;
  std::string parameters;
  unsigned hosts;
};

unsigned units_of(unsigned size, unsigned nodes) { return (nodes - 1) / size + 1; }

// Switches have 16 links down and 16 up, so no level is a bottleneck.
Cluster fat_tree(unsigned nodes) {
  constexpr unsigned ports = 16;
  std::vector<unsigned> down;
  unsigned below = 1;
  for (; below < nodes || down.empty(); below *= down.back())
    down.push_back(std::min(ports, units_of(below, nodes)));
  std::vector<unsigned> up(down.size(), ports);
  up.front() = 1;
  const std::vector links(down.size(), 1);
  return {"FAT_TREE",
          fmt::format("{};{};{};{}", down.size(), fmt::join(down, ","), fmt::join(up, ","),
                      fmt::join(links, ",")),
          below};
}

// SimGrid joins two groups at one router of each, and routes only by the shortest way. So those
// links are wide, to stand for the detours that a real dragonfly takes.
Cluster dragonfly(unsigned nodes) {
  constexpr unsigned per_router = 4;
  const auto routers = static_cast<unsigned>(std::ceil(std::sqrt(units_of(per_router, nodes))));
  const unsigned per_group = per_router * routers;
  const unsigned groups = units_of(per_group, nodes);
  return {
      "DRAGONFLY",
      fmt::format("{},{};1,1;{},{};{}", groups, per_group / 2, routers, per_router / 2, per_router),
      groups * per_group};
}

Cluster torus(unsigned nodes) {
  const auto x = std::max(2U, static_cast<unsigned>(std::ceil(std::cbrt(nodes))));
  const auto y = static_cast<unsigned>(std::ceil(std::sqrt(units_of(x, nodes))));
  const unsigned z = units_of(x * y, nodes);
  std::vector sides = {x, y, z};
  std::erase(sides, 1);
  return {"TORUS", fmt::format("{}", fmt::join(sides, ",")), x * y * z};
}

using Hosts = std::vector<s4u::Host*>;

Hosts load_cluster(const s4u::Engine& engine, const Cluster& cluster, const Medium& fabric) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "no temporary file");
  fmt::print(file.get(), R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="world" routing="Full">
<cluster id="nodes" prefix="node" suffix="" radical="0-{}" speed="1f" bw="{}Bps" lat="{}ns"
 sharing_policy="SPLITDUPLEX" topology="{}" topo_parameters="{}"/>
</zone></platform>
)",
             cluster.hosts - 1, second / double(fabric.node_per_byte),
             share_of_link * double(fabric.latency), cluster.topology, cluster.parameters);
  std::fflush(file.get());
  engine.load_platform(fmt::format("/proc/self/fd/{}", fileno(file.get())));
  // Some releases announce a cluster's hosts in the order of their names, node10 before node2.
  Hosts hosts(cluster.hosts);
  for (unsigned id = 0; id < cluster.hosts; ++id)
    hosts[id] = s4u::Host::by_name(fmt::format("node{}", id));
  return hosts;
}

// SimGrid answers most faults in a platform, such as a missing route, with a message and abort().
void exit_after_abort(int /*signal*/) {
  constexpr std::string_view message = "ucg_sim: SimGrid cannot use this platform file\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(EXIT_FAILURE);
}

void load_file(const s4u::Engine& engine, const std::string& name) {
  if (!std::filesystem::is_regular_file(name) || !std::ifstream(name))
    throw std::runtime_error(
        fmt::format("'{}' is not fat-tree, dragonfly, torus or a readable file", name));
  std::signal(SIGABRT, exit_after_abort);
  engine.load_platform(std::filesystem::absolute(name));
}

}  // namespace

struct Platform::Simulation {
  struct Flow {
    s4u::CommPtr owner;
    Event ended;
  };

  s4u::Engine engine{"ucg_sim"};
  Hosts hosts;  // by node
  std::unordered_map<const s4u::Activity*, Flow> flows;
  double epoch = 0;
};

Platform::Platform(const std::string& name, Node nodes, const Medium& fabric)
    : fabric_(fabric), simulation_(std::make_unique<Simulation>()) {
  for (const char* setting : {"root.threshold:warning", "root.fmt:%m%n", "no_loc"})
    xbt_log_control_set(setting);
  // Plain sharing of bandwidth, without the defaults' corrections for TCP over a wide area.
  for (const char* setting : {"network/model:CM02", "network/latency-factor:0",
                              "network/TCP-gamma:1e30", "network/crosstraffic:0"})
    s4u::Engine::set_config(setting);
  s4u::Host::on_creation_cb([this](s4u::Host& host) { simulation_->hosts.push_back(&host); });
  s4u::Comm::on_completion_cb([this](const s4u::Activity& flow) {
    at(now(), [this, &flow] { simulation_->flows.extract(&flow).mapped().ended(); });
  });

  if (name == "fat-tree")
    simulation_->hosts = load_cluster(simulation_->engine, fat_tree(nodes), fabric);
  else if (name == "dragonfly")
    simulation_->hosts = load_cluster(simulation_->engine, dragonfly(nodes), fabric);
  else if (name == "torus")
    simulation_->hosts = load_cluster(simulation_->engine, torus(nodes), fabric);
  else
    load_file(simulation_->engine, name);
  if (simulation_->hosts.size() < nodes)
    throw std::runtime_error(fmt::format("{} has {} hosts, but the layout has {} nodes", name,
                                         simulation_->hosts.size(), nodes));
  simulation_->engine.seal_platform();
}

Platform::~Platform() = default;

double Platform::latency(Node from, Node to) const {
  std::vector<s4u::Link*> route;
  double seconds = 0;
  simulation_->hosts[from]->route_to(simulation_->hosts[to], route, &seconds);
  return share_of_adapters * double(fabric_.latency) + seconds * second;
}

double Platform::now() const { return (s4u::Engine::get_clock() - simulation_->epoch) * second; }

void Platform::at(double time, Event event) {
  const double date = std::max(s4u::Engine::get_clock(), simulation_->epoch + time / second);
  simgrid::kernel::timer::Timer::set(date, std::move(event));
}

void Platform::start_flow(Node from, Node to, std::uint64_t bytes, Event ended) {
  const s4u::CommPtr flow =
      s4u::Comm::sendto_async(simulation_->hosts[from], simulation_->hosts[to], bytes);
  simulation_->flows.emplace(flow.get(), Simulation::Flow{flow, std::move(ended)});
}

void Platform::run(const Event& start) {
  simulation_->epoch = s4u::Engine::get_clock();
  start();
  simulation_->engine.run();
}

}  // namespace ucg::sim
