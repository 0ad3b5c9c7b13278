// Transfers on libfabric's tagged messages, with what those lack: sends that are confirmed, any
// length, and a queue for what the provider cannot take yet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "transport/ofi/pool.hpp"
#include "transport/ofi/port.hpp"
#include "transport/transport.hpp"

namespace ucg::ofi {

class Messenger final : public LoadedTransport, private Tracker {
 public:
  Messenger();
  ~Messenger() override;

  std::string provider() const override { return port_.info().fabric_attr->prov_name; }
  bool reaches_other_hosts() const override { return port_.reaches_other_hosts(); }
  std::vector<std::byte> address() const override { return port_.address(); }
  std::unique_ptr<Endpoint> connect(std::span<const std::byte> address) override;
  bool progress() override;

 private:
  class Peer;

  // Operations that must reach the provider in order: the sends to one peer, or its receives.
  struct Line {
    std::size_t waiting = 0;       // in the backlog
    std::uint64_t refused_in = 0;  // the latest pass over the backlog in which one was refused
  };

  struct Message {
    Peer* peer = nullptr;
    Tag receipt_tag = 0;
    unsigned operations = 0;  // that have not ended
    int error = 0;
    bool cancelled = false, released = false;
  };

  enum class Kind : std::uint8_t { receive, send, send_for_receipt };

  // One piece of a message, or its receipt.
  struct Operation {
    fi_context2 context{};  // the provider's; first, so that a completion leads back here
    Message* message = nullptr;
    Kind kind = Kind::receive;
    Tag tag = 0;
    std::span<std::byte> buffer;
    Handle<fid_mr> region;
  };

  Tag on_wire(Tag tag) const;
  Transfer start(Peer& peer, Kind kind, TagPair tags, std::span<std::byte> buffer);
  void add(Message& message, Kind kind, Tag tag, std::span<std::byte> buffer);
  static Line& line_of(const Operation& operation);
  bool post(Operation& operation);
  ssize_t offer(Operation& operation);
  void retry_backlog();
  void complete(const fi_cq_tagged_entry& entry);
  void end(Operation& operation, int error);

  bool test(void* request) override;
  void cancel(void* request) noexcept override;
  void release(void* request) noexcept override;

  Port port_;
  std::size_t longest_piece_;
  Tag highest_tag_;
  Pool<Message> messages_;
  Pool<Operation> operations_;
  std::vector<Operation*> backlog_;  // oldest first
  std::uint64_t passes_ = 0;
};

}  // namespace ucg::ofi
