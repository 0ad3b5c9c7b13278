// The network between the nodes, and the clock, both kept by SimGrid. Times are in nanoseconds.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "algorithms/cost/machine.hpp"

namespace ucg::sim {

// SimGrid allows one in a process.
class Platform {
 public:
  using Node = std::uint32_t;
  using Event = std::function<void()>;

  // `name` is fat-tree, dragonfly or torus, made of the fabric's links, or else a platform file.
  // Throws std::runtime_error if that is unfit.
  Platform(const std::string& name, Node nodes, const Medium& fabric);
  ~Platform();

  const Medium& fabric() const { return fabric_; }
  // From one rank to another, if the route is idle.
  double latency(Node from, Node to) const;

  // Counted from the start of this run.
  double now() const;
  void at(double time, Event event);
  // The bytes share each link of their route with the other flows on it. It adds no latency.
  void start_flow(Node from, Node to, std::uint64_t bytes, Event ended);
  // Calls `start`, then every event in turn until none is left.
  void run(const Event& start);

 private:
  struct Simulation;

  const Medium& fabric_;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace ucg::sim
