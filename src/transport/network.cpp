#include "transport/network.hpp"

#include <unistd.h>

#include <cstring>

#include "transport/channel.hpp"
#include "transport/error.hpp"

namespace ucg {

Contact Contact::unpack(std::span<const std::byte> packed) {
  Contact contact{};
  std::memcpy(&contact.header, packed.data(), sizeof(Header));
  contact.worker_address = packed.subspan(sizeof(Header), contact.header.address_bytes);
  contact.arena_key = packed.subspan(sizeof(Header) + contact.header.address_bytes);
  return contact;
}

Network::Network(ProcessId id, const Options& options)
    : id_(id), single_copy_(options.single_copy), worker_(options.has_rdma_device) {
  try {
    if (options.shared_memory) arena_.emplace(worker_);
  } catch (const Error&) {
    arena_.reset();
  }
}

std::vector<std::byte> Network::packed_contact() const {
  const std::vector<std::byte> address = worker_.address();
  const std::vector<std::byte> key = arena_ ? arena_->key() : std::vector<std::byte>{};
  const Contact::Header header{
      .id = id_,
      .id_address = reinterpret_cast<std::uintptr_t>(&id_),
      .arena_address = arena_ ? reinterpret_cast<std::uintptr_t>(&arena_->memory()) : 0,
      .pid = getpid(),
      .address_bytes = static_cast<std::uint32_t>(address.size())};
  std::vector<std::byte> packed(sizeof header);
  std::memcpy(packed.data(), &header, sizeof header);
  packed.insert(packed.end(), address.begin(), address.end());
  packed.insert(packed.end(), key.begin(), key.end());
  return packed;
}

void Network::collect_slots() {
  for (Channel* channel : channels_)
    if (channel->slots_held() > 0) channel->collect();
}

}  // namespace ucg
