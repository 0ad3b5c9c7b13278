// Packets and offers on libfabric's tagged messages, with a queue for what the provider cannot
// take yet.
//
// Packets have tag 0, and are copied at both ends. A receiver fetches an offer by posting a receive
// under a tag of its own and telling the sender, so the provider never holds long data unasked.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "transport/loaded_transport.hpp"
#include "transport/ofi/port.hpp"
#include "util/pool.hpp"

namespace ucg::ofi {

class Messenger final : public LoadedTransport, private Tracker {
 public:
  explicit Messenger(PacketHandler& handler);
  ~Messenger() override;

  std::string provider() const override { return port_.info().fabric_attr->prov_name; }
  bool has_rdma() const override { return port_.has_rdma(); }
  bool reaches_other_hosts() const override { return port_.reaches_other_hosts(); }
  std::vector<std::byte> address() const override { return port_.address(); }
  const TransportLimits& limits() const override { return limits_; }
  std::unique_ptr<Endpoint> connect(std::span<const std::byte> address) override;
  bool progress() override;
  bool arm() override;
  int descriptor() const override { return port_.descriptor(); }

 private:
  class Peer;

  static constexpr std::size_t packet_bytes = 32 << 10U;

  // What comes before a packet's data.
  struct Envelope {
    PacketHeader header;
    std::uint64_t offer = 0;  // the sender's name for the data that it offers; 0 if none
    std::uint64_t bytes = 0;  // of that data
    std::uint64_t tag = 0;    // not 0 in the answer to an offer, which has no header
  };

  // Registered once, and kept.
  struct Buffer {
    std::array<std::byte, sizeof(Envelope) + packet_bytes> bytes;
    Handle<fid_mr> region;
  };

  enum class Kind : std::uint8_t { receive_packet, send_packet, receive_data, send_data };
  enum class State : std::uint8_t { offered, started, ended };

  struct Operation {
    fi_context2 context{};  // the provider's; first, so that a completion leads back here
    Kind kind = Kind::send_packet;
    State state = State::started;
    bool released = false;
    int error = 0;
    fi_addr_t peer = FI_ADDR_UNSPEC;
    std::uint64_t tag = 0, offer = 0;
    std::span<std::byte> data;
    Buffer* buffer = nullptr;  // if the provider uses a copy of the data
    Handle<fid_mr> region;
  };

  Transfer send(fi_addr_t peer, const PacketHeader& header, std::span<const std::byte> data,
                bool offers);
  Transfer fetch(fi_addr_t peer, Offer& offer, std::byte* into);
  Transfer send_packet(fi_addr_t peer, const Envelope& envelope, std::span<const std::byte> data);
  void forget(fi_addr_t peer);

  Buffer& take_buffer();
  Operation& prepare(Kind kind, fi_addr_t peer, std::span<std::byte> data);
  void start(Operation& operation);
  bool post(Operation& operation);
  void deliver(const Operation& operation, std::size_t bytes);
  void end(Operation& operation, std::size_t bytes, int error);
  void recycle(Operation& operation);

  bool test(void* request) override;
  void release(void* request) noexcept override;

  PacketHandler& handler_;
  Port port_;
  TransportLimits limits_;
  std::uint64_t highest_tag_, tags_used_ = 0, offers_made_ = 0;
  std::deque<Buffer> buffers_;
  std::vector<Buffer*> spare_buffers_;
  Pool<Operation> operations_;
  // Both have room for all operations.
  std::vector<Operation*> backlog_, offered_;
};

}  // namespace ucg::ofi
