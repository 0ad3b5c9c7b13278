#include "transport/ofi/messenger.hpp"

#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "transport/error.hpp"

namespace ucg::ofi {
namespace {

// The lowest bit of a tag on the wire.
constexpr Tag receipt_bit = 1;

// Providers have room for only so many unexpected messages, and some then stall all traffic.
constexpr unsigned sends_between_receipts = 32;

// Both ends must cut a message alike, though their devices may differ. None is this restricted.
constexpr std::size_t longest_piece_anywhere = 256 << 20U;

}  // namespace

class Messenger::Peer final : public Endpoint {
 public:
  Peer(Messenger& messenger, fi_addr_t its_address) : address(its_address), messenger_(messenger) {}

  Transfer send(TagPair tags, std::span<const std::byte> data, bool confirmed) override {
    confirmed |= ++sent_ % sends_between_receipts == 0;
    return messenger_.start(*this, confirmed ? Kind::send_for_receipt : Kind::send, tags,
                            {const_cast<std::byte*>(data.data()), data.size()});
  }
  Transfer receive(TagPair tags, std::span<std::byte> into) override {
    return messenger_.start(*this, Kind::receive, tags, into);
  }

  const fi_addr_t address;
  Line sends, receives;

 private:
  Messenger& messenger_;
  unsigned sent_ = 0;
};

Messenger::Messenger()
    : longest_piece_(std::min(port_.info().ep_attr->max_msg_size, longest_piece_anywhere)) {
  // The format's leading zeros are bits that the provider keeps for itself.
  const std::uint64_t format = port_.info().ep_attr->mem_tag_format;
  highest_tag_ = ~Tag{0} >> (format != 0 ? std::countl_zero(format) : 0) >> 1U;
}

// A region that is bound to the endpoint can be closed only after it.
Messenger::~Messenger() { port_.close_endpoint(); }

std::unique_ptr<Endpoint> Messenger::connect(std::span<const std::byte> address) {
  return std::make_unique<Peer>(*this, port_.add_peer(address));
}

Tag Messenger::on_wire(Tag tag) const {
  if (tag > highest_tag_)
    throw Error(UCS_ERR_EXCEEDS_LIMIT,
                "a process has made more groups than fit in the tags of libfabric's " + provider());
  return tag << 1U;
}

Transfer Messenger::start(Peer& peer, Kind kind, TagPair tags, std::span<std::byte> buffer) {
  const bool receives = kind == Kind::receive;
  const Tag tag = on_wire(receives ? tags.in : tags.out);
  const Tag receipt_tag = on_wire(receives ? tags.out : tags.in) | receipt_bit;
  Message& message = messages_.take();
  message = {.peer = &peer, .receipt_tag = receipt_tag};
  Transfer transfer(*this, &message);
  if (kind == Kind::send_for_receipt) add(message, Kind::receive, receipt_tag, {});
  for (; buffer.size() > longest_piece_; buffer = buffer.subspan(longest_piece_))
    add(message, receives ? kind : Kind::send, tag, buffer.first(longest_piece_));
  add(message, kind, tag, buffer);
  return transfer;
}

void Messenger::add(Message& message, Kind kind, Tag tag, std::span<std::byte> buffer) {
  if (backlog_.size() == backlog_.capacity()) backlog_.reserve(2 * backlog_.size() + 1);
  Operation& operation = operations_.take();
  operation = {.message = &message, .kind = kind, .tag = tag, .buffer = buffer};
  ++message.operations;
  Line& line = line_of(operation);
  const std::uint64_t access = kind == Kind::receive ? FI_RECV : FI_SEND;
  if (const int error = port_.register_memory(buffer, access, operation.region)) {
    end(operation, error);
  } else if (line.waiting > 0 || !post(operation)) {
    ++line.waiting;
    backlog_.push_back(&operation);
  }
}

Messenger::Line& Messenger::line_of(const Operation& operation) {
  Peer& peer = *operation.message->peer;
  return operation.kind == Kind::receive ? peer.receives : peer.sends;
}

// Returns false if the provider is busy, as it is until it has connected.
bool Messenger::post(Operation& operation) {
  const ssize_t result = offer(operation);
  if (result == -FI_EAGAIN) return false;
  if (result != 0) end(operation, static_cast<int>(result));
  return true;
}

// Nothing is injected, since only a completion says that a message will arrive without our help.
// Completion data asks for a receipt. A tag bit could not: shm 1.17 ignores masks on early
// messages.
ssize_t Messenger::offer(Operation& operation) {
  fid_ep* endpoint = port_.endpoint();
  std::byte* data = operation.buffer.data();
  const std::size_t length = operation.buffer.size();
  void* descriptor = operation.region ? fi_mr_desc(operation.region.get()) : nullptr;
  const fi_addr_t peer = operation.message->peer->address;
  const Tag tag = operation.tag;
  if (operation.kind == Kind::receive)
    return fi_trecv(endpoint, data, length, descriptor, FI_ADDR_UNSPEC, tag, 0, &operation);
  if (operation.kind == Kind::send)
    return fi_tsend(endpoint, data, length, descriptor, peer, tag, &operation);
  return fi_tsenddata(endpoint, data, length, descriptor, 1, peer, tag, &operation);
}

void Messenger::retry_backlog() {
  ++passes_;
  std::erase_if(backlog_, [this](Operation* operation) {
    Line& line = line_of(*operation);
    if (line.refused_in == passes_ || !post(*operation)) {
      line.refused_in = passes_;
      return false;
    }
    --line.waiting;
    return true;
  });
}

bool Messenger::progress() {
  std::array<fi_cq_tagged_entry, 8> entries;
  const ssize_t count = fi_cq_read(port_.completions(), entries.data(), entries.size());
  for (ssize_t i = 0; i < count; ++i) complete(entries[i]);
  if (count == -FI_EAVAIL) {
    fi_cq_err_entry entry{};
    if (fi_cq_readerr(port_.completions(), &entry, 0) == 1 && entry.op_context != nullptr)
      end(*static_cast<Operation*>(entry.op_context), entry.err);
  } else if (count < 0 && count != -FI_EAGAIN) {
    fail(count, "read its completions");
  }
  if (!backlog_.empty()) retry_backlog();
  return count != -FI_EAGAIN;
}

void Messenger::complete(const fi_cq_tagged_entry& entry) {
  Operation& operation = *static_cast<Operation*>(entry.op_context);
  int error = 0;
  if (operation.kind == Kind::receive) {
    if (entry.len != operation.buffer.size()) error = FI_ETRUNC;
    try {
      if ((entry.flags & FI_REMOTE_CQ_DATA) != 0)
        add(*operation.message, Kind::send, operation.message->receipt_tag, {});
    } catch (const std::bad_alloc&) {
      error = FI_ENOMEM;  // the other completions must not be lost
    }
  }
  end(operation, error);
}

void Messenger::end(Operation& operation, int error) {
  Message& message = *operation.message;
  operations_.give_back(operation);
  if (message.error == 0) message.error = error;
  if (--message.operations == 0 && message.released) messages_.give_back(message);
}

// A failure waits for the other operations, which may still use the buffer, once they are
// cancelled.
bool Messenger::test(void* request) {
  const Message& message = *static_cast<const Message*>(request);
  if (message.error != 0 && message.operations > 0) cancel(request);
  if (message.operations > 0) return false;
  if (message.error != 0) fail(message.error, "finish a transfer");
  return true;
}

void Messenger::cancel(void* request) noexcept {
  if (std::exchange(static_cast<Message*>(request)->cancelled, true)) return;
  std::erase_if(backlog_, [this, request](Operation* operation) {
    if (operation->message != request) return false;
    --line_of(*operation).waiting;
    end(*operation, FI_ECANCELED);
    return true;
  });
  for (Operation& operation : operations_.all())
    if (operation.message == request && operation.kind == Kind::receive)
      fi_cancel(&port_.endpoint()->fid, &operation);
}

void Messenger::release(void* request) noexcept {
  Message& message = *static_cast<Message*>(request);
  message.released = true;
  if (message.operations == 0) messages_.give_back(message);
}

}  // namespace ucg::ofi

extern "C" [[gnu::visibility("default")]] const ucg::TransportModule ucg_transport_module{
    UCG_VERSION, []() -> std::unique_ptr<ucg::LoadedTransport> {
      return std::make_unique<ucg::ofi::Messenger>();
    }};
