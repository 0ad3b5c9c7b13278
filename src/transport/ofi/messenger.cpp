#include "transport/ofi/messenger.hpp"

#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "datatype/copy_bytes.hpp"
#include "util/floating_point_guard.hpp"

namespace ucg::ofi {
namespace {

constexpr unsigned posted_receives = 32;

}  // namespace

class Messenger::Peer final : public Endpoint {
 public:
  Peer(Messenger& messenger, fi_addr_t address) : messenger_(messenger), address_(address) {}
  ~Peer() override { messenger_.forget(address_); }

  Transfer send(const PacketHeader& header, std::span<const std::byte> data, bool offers) override {
    return messenger_.send(address_, header, data, offers);
  }
  Transfer fetch(Offer& offer, std::byte* into) override {
    return messenger_.fetch(address_, offer, into);
  }

 private:
  Messenger& messenger_;
  fi_addr_t address_;
};

Messenger::Messenger(PacketHandler& handler)
    : handler_(handler), limits_{.packet = packet_bytes, .eager = 4 * packet_bytes} {
  const fi_ep_attr& endpoint = *port_.info().ep_attr;
  limits_.packet = std::min(limits_.packet, endpoint.max_msg_size - sizeof(Envelope));
  limits_.offer =
      port_.binds_regions() ? limits_.packet : std::min(limits_.offer, endpoint.max_msg_size);
  // The format's leading zeros are bits that the provider keeps for itself.
  const std::uint64_t format = endpoint.mem_tag_format;
  highest_tag_ = ~std::uint64_t{0} >> (format != 0 ? std::countl_zero(format) : 0);
  try {
    for (unsigned posted = 0; posted < posted_receives; ++posted)
      start(prepare(Kind::receive_packet, FI_ADDR_UNSPEC, {}));
  } catch (...) {
    port_.close_endpoint();
    throw;
  }
}

// A region that is bound to the endpoint can be closed only after it.
Messenger::~Messenger() { port_.close_endpoint(); }

std::unique_ptr<Endpoint> Messenger::connect(std::span<const std::byte> address) {
  const FloatingPointGuard guard;
  return std::make_unique<Peer>(*this, port_.add_peer(address));
}

void Messenger::forget(fi_addr_t peer) {
  std::erase_if(backlog_, [&](Operation* operation) {
    if (operation->peer != peer) return false;
    end(*operation, 0, FI_ECANCELED);
    return true;
  });
}

Transfer Messenger::send(fi_addr_t peer, const PacketHeader& header,
                         std::span<const std::byte> data, bool offers) {
  if (!offers) return send_packet(peer, {header}, data);
  Operation& operation =
      prepare(Kind::send_data, peer, {const_cast<std::byte*>(data.data()), data.size()});
  if (operation.buffer != nullptr) copy_bytes(operation.buffer->bytes.data(), data);
  operation.state = State::offered;
  operation.offer = ++offers_made_;
  offered_.push_back(&operation);
  Transfer transfer(*this, &operation);
  send_packet(peer, {header, operation.offer, data.size()}, {});
  return transfer;
}

Transfer Messenger::fetch(fi_addr_t peer, Offer& offer, std::byte* into) {
  Operation& operation = prepare(Kind::receive_data, peer, {into, offer.bytes()});
  operation.state = State::offered;
  operation.tag = 1 + (tags_used_++ % highest_tag_);
  Transfer transfer(*this, &operation);
  // The data can come no sooner than this process's next progress.
  send_packet(peer,
              {.offer = std::bit_cast<std::uintptr_t>(offer.take_handle()), .tag = operation.tag},
              {});
  start(operation);
  return transfer;
}

Transfer Messenger::send_packet(fi_addr_t peer, const Envelope& envelope,
                                std::span<const std::byte> data) {
  Operation& operation = prepare(Kind::send_packet, peer, {});
  operation.data = operation.data.first(sizeof envelope + data.size());
  std::memcpy(operation.data.data(), &envelope, sizeof envelope);
  copy_bytes(operation.data.data() + sizeof envelope, data);
  start(operation);
  return {*this, &operation};
}

Messenger::Buffer& Messenger::take_buffer() {
  if (!spare_buffers_.empty()) {
    Buffer& buffer = *spare_buffers_.back();
    spare_buffers_.pop_back();
    return buffer;
  }
  spare_buffers_.reserve(std::bit_ceil(buffers_.size() + 1));
  Buffer& buffer = buffers_.emplace_back();
  buffer.region = port_.register_memory(buffer.bytes, FI_SEND | FI_RECV);
  return buffer;
}

// A region that is bound to the endpoint could never be closed, so such data goes through buffers.
Messenger::Operation& Messenger::prepare(Kind kind, fi_addr_t peer, std::span<std::byte> data) {
  backlog_.reserve(std::bit_ceil(operations_.all().size() + 1));
  offered_.reserve(backlog_.capacity());
  Operation& operation = operations_.take();
  operation = {.kind = kind, .peer = peer, .data = data};
  try {
    if (data.empty() || port_.binds_regions())
      operation.buffer = &take_buffer();
    else
      operation.region = port_.register_memory(data, kind == Kind::send_data ? FI_SEND : FI_RECV);
  } catch (...) {
    recycle(operation);
    throw;
  }
  if (data.empty()) operation.data = operation.buffer->bytes;
  return operation;
}

void Messenger::start(Operation& operation) {
  operation.state = State::started;
  if (!post(operation)) backlog_.push_back(&operation);
}

// Returns false if the provider is busy, as it is until it has connected. Nothing is injected,
// since only a completion says that a message will arrive without our help.
bool Messenger::post(Operation& operation) {
  const FloatingPointGuard guard;
  const Buffer* buffer = operation.buffer;
  std::byte* data = buffer != nullptr ? operation.buffer->bytes.data() : operation.data.data();
  fid_mr* region = (buffer != nullptr ? buffer->region : operation.region).get();
  void* descriptor = region != nullptr ? fi_mr_desc(region) : nullptr;
  const std::size_t length = operation.data.size();
  const bool sends = operation.kind == Kind::send_packet || operation.kind == Kind::send_data;
  const ssize_t result = sends ? fi_tsend(port_.endpoint(), data, length, descriptor,
                                          operation.peer, operation.tag, &operation)
                               : fi_trecv(port_.endpoint(), data, length, descriptor,
                                          FI_ADDR_UNSPEC, operation.tag, 0, &operation);
  if (result == -FI_EAGAIN) return false;
  if (result != 0 && operation.kind == Kind::receive_packet) fail(result, "post a receive");
  if (result != 0) end(operation, 0, static_cast<int>(result));
  return true;
}

bool Messenger::progress() {
  const FloatingPointGuard guard;
  std::array<fi_cq_tagged_entry, 8> entries;
  const ssize_t count = fi_cq_read(port_.completions(), entries.data(), entries.size());
  for (ssize_t i = 0; i < count; ++i)
    end(*static_cast<Operation*>(entries[i].op_context), entries[i].len, 0);
  if (count == -FI_EAVAIL) {
    fi_cq_err_entry entry{};
    if (fi_cq_readerr(port_.completions(), &entry, 0) == 1 && entry.op_context != nullptr)
      end(*static_cast<Operation*>(entry.op_context), 0, entry.err);
  } else if (count < 0 && count != -FI_EAGAIN) {
    fail(count, "read its completions");
  }
  std::erase_if(backlog_, [this](Operation* operation) { return post(*operation); });
  return count != -FI_EAGAIN;
}

bool Messenger::arm() {
  const FloatingPointGuard guard;
  return port_.arm();
}

void Messenger::end(Operation& operation, std::size_t bytes, int error) {
  if (operation.kind == Kind::receive_packet) {
    if (error == 0 && bytes >= sizeof(Envelope)) deliver(operation, bytes);
    start(operation);
    return;
  }
  if (operation.kind == Kind::receive_data && operation.buffer != nullptr && !operation.released)
    copy_bytes(operation.data.data(), {operation.buffer->bytes.data(), bytes});
  operation.state = State::ended;
  operation.error = error;
  if (operation.released) recycle(operation);
}

void Messenger::deliver(const Operation& operation, std::size_t bytes) {
  Envelope envelope;
  std::memcpy(&envelope, operation.data.data(), sizeof envelope);
  if (envelope.tag == 0) {
    handler_.receive(envelope.header, operation.data.first(bytes).subspan(sizeof envelope),
                     {*this, std::bit_cast<void*>(envelope.offer), envelope.bytes});
    return;
  }
  const auto found = std::ranges::find(offered_, envelope.offer, &Operation::offer);
  if (found == offered_.end()) return;  // its call has broken off
  Operation& wanted = **found;
  offered_.erase(found);
  wanted.tag = envelope.tag;
  start(wanted);
}

void Messenger::recycle(Operation& operation) {
  if (operation.buffer != nullptr) spare_buffers_.push_back(operation.buffer);
  operations_.give_back(operation);
}

bool Messenger::test(void* request) {
  const Operation& operation = *static_cast<const Operation*>(request);
  if (operation.error != 0) fail(operation.error, "finish a transfer");
  return operation.state == State::ended;
}

void Messenger::release(void* request) noexcept {
  Operation& operation = *static_cast<Operation*>(request);
  operation.released = true;
  if (operation.state == State::offered) std::erase(offered_, &operation);
  if (operation.state != State::started) recycle(operation);
}

}  // namespace ucg::ofi

extern "C" [[gnu::visibility("default")]] const ucg::TransportModule ucg_transport_module{
    UCG_VERSION, [](ucg::PacketHandler& handler) -> std::unique_ptr<ucg::LoadedTransport> {
      return std::make_unique<ucg::ofi::Messenger>(handler);
    }};
