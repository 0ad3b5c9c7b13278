#include "tools/sim/platform.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <unordered_map>

namespace ucg::sim {
namespace {

namespace s4u = simgrid::s4u;

constexpr double second = 1e9;

// Half of a fabric's latency lies in the two adapters, and the rest in a route of four links.
constexpr double share_of_adapters = 1.0 / 2;
constexpr double share_of_link = 1.0 / 8;

// Builds networks with room for so many nodes.
class Architect {
 public:
  Architect(unsigned nodes, const Medium& fabric)
      : nodes_(nodes),
        bandwidth_(second / double(fabric.node_per_byte)),
        latency_(share_of_link * double(fabric.latency) / second) {}

  // Switches have 16 links down and 16 up, so no level is a bottleneck.
  s4u::NetZone* fat_tree() const {
    constexpr unsigned ports = 16;
    std::vector<unsigned> down;
    for (unsigned below = 1; below < nodes_ || down.empty(); below *= ports)
      down.push_back(std::min(ports, units_of(below)));
    std::vector<unsigned> up(down.size(), ports);
    up.front() = 1;
    const s4u::FatTreeParams shape(down.size(), down, up, std::vector(down.size(), 1U));
    return s4u::create_fatTree_zone("fat-tree", nullptr, shape, hosts_, bandwidth_, latency_,
                                    duplex);
  }

  // SimGrid joins two groups at one router of each, and routes only by the shortest way. So those
  // links are wide, to stand for the detours that a real dragonfly takes.
  s4u::NetZone* dragonfly() const {
    constexpr unsigned per_router = 4;
    const auto routers = static_cast<unsigned>(std::ceil(std::sqrt(units_of(per_router))));
    const unsigned per_group = per_router * routers;
    const s4u::DragonflyParams shape({units_of(per_group), std::max(1U, per_group / 2)}, {1, 1},
                                     {routers, per_router / 2}, per_router);
    return s4u::create_dragonfly_zone("dragonfly", nullptr, shape, hosts_, bandwidth_, latency_,
                                      duplex);
  }

  s4u::NetZone* torus() const {
    const auto x = static_cast<unsigned>(std::ceil(std::cbrt(nodes_)));
    const auto y = static_cast<unsigned>(std::ceil(std::sqrt(units_of(x))));
    std::vector<unsigned long> sides = {std::max(2U, x), y, units_of(x * y)};
    std::erase(sides, 1);
    return s4u::create_torus_zone("torus", nullptr, sides, hosts_, bandwidth_, latency_, duplex);
  }

 private:
  static constexpr auto duplex = s4u::Link::SharingPolicy::SPLITDUPLEX;

  unsigned units_of(unsigned size) const { return (nodes_ - 1) / size + 1; }

  unsigned nodes_;
  double bandwidth_, latency_;
  s4u::ClusterCallbacks hosts_{[](s4u::NetZone* zone, const auto& /*place*/, unsigned long id) {
    return std::pair(zone->create_host(fmt::format("node{}", id), 1.0)->get_netpoint(), nullptr);
  }};
};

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
  std::vector<s4u::Host*> hosts;  // in the order of their creation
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
  s4u::Activity::on_completion_cb([this](const s4u::Activity& flow) {
    at(now(), [this, &flow] { simulation_->flows.extract(&flow).mapped().ended(); });
  });

  const Architect architect(nodes, fabric);
  if (name == "fat-tree")
    architect.fat_tree()->seal();
  else if (name == "dragonfly")
    architect.dragonfly()->seal();
  else if (name == "torus")
    architect.torus()->seal();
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
