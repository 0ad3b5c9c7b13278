#include "algorithms/cost/calibration.hpp"

#include "algorithms/segments.hpp"

namespace ucg {

static_assert(std::max(machine::rdma.segments_in_flight, machine::tcp.segments_in_flight) <=
              most_segments_in_flight);

Machine machine_of(const Layout& layout, const Calibration& calibration) {
  Machine it{.network = layout.fabric() == Fabric::rdma ? machine::rdma : machine::tcp};
  const Wire wire = layout.wire();
  // An adapter knows nothing of the switches, or of the software above it.
  if (wire.latency_ns != 0) it.network.latency = Fixed(wire.latency_ns) * 3 / 2;
  if (wire.megabytes_a_second != 0)
    it.network.node_per_byte = Fixed(1000) / wire.megabytes_a_second;
  if (layout.nodes().units() > 1) it.congestion = machine::nominal_congestion;

  for (std::size_t index = 0; index < constants.size(); ++index) {
    if (calibration[index] == 0) continue;
    Fixed& value = constants[index].of(it);
    value = Fixed(calibration[index]) / constants[index].units_in_nanosecond;
    if (&value == &it.network.node_per_byte) it.congestion = machine::measured_congestion;
  }
  if (layout.fabric() == Fabric::tcp && wire.tcp_cards <= 1) {
    it.network.packet = tcp_packet_bytes;
    if (it.network.node_per_byte > it.network.per_byte) {
      it.network.segment = machine::segment_on_slow_tcp;
      it.network.pass_to_all = machine::pass_to_all_on_slow_tcp;
    }
  }
  for (const auto field :
       {&Medium::latency, &Medium::per_message, &Medium::per_byte, &Medium::node_per_byte})
    if (it.shared_memory.*field != machine::shared_memory.*field)
      it.distant_memory.*field =
          it.distant_memory.*field * it.shared_memory.*field / machine::shared_memory.*field;
  return it;
}

}  // namespace ucg
