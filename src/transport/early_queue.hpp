// Fragments that have arrived before their call wants them.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <list>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <unordered_map>

#include "transport/header.hpp"
#include "transport/transfer.hpp"

namespace ucg {

// Part of a message, where it lies.
struct Fragment {
  bool brings_data() const { return protocol <= Protocol::packet; }
  // What Channel::push_value has sent.
  template <typename Value>
  Value value() const {
    Value sent{};
    std::memcpy(static_cast<void*>(&sent), data.data(), sizeof sent);
    return sent;
  }

  const Header* header;
  std::span<const std::byte> data;
  Protocol protocol;
};

// A pool, so that a warm call allocates nothing, that knows how much is in use. libstdc++'s own
// crashes when memory runs out.
class EarlyMemory final : public std::pmr::memory_resource {
 public:
  EarlyMemory() = default;
  EarlyMemory(const EarlyMemory&) = delete;
  EarlyMemory& operator=(const EarlyMemory&) = delete;
  ~EarlyMemory() override;

  std::size_t in_use() const { return in_use_; }

 private:
  struct Spare {
    Spare* next;
  };

  void keep(void* memory, std::size_t block);
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::array<Spare*, 64> spares_{};  // for each power of two
  std::size_t in_use_ = 0, spare_bytes_ = 0;
};

// A copy of a fragment or of a packet's data.
class EarlyFragment {
 public:
  EarlyFragment(const Fragment& fragment, Offer its_offer, EarlyMemory& memory);

  Fragment view() const { return {&header_, {data_.get(), data_.get_deleter().bytes}, protocol_}; }

  Offer offer;

 private:
  struct Release {
    void operator()(std::byte* data) const { memory->deallocate(data, bytes); }

    EarlyMemory* memory;
    std::size_t bytes;
  };

  Header header_;
  Protocol protocol_;
  std::unique_ptr<std::byte, Release> data_;
};

// One peer's, in order for each tag.
class EarlyQueue {
 public:
  explicit EarlyQueue(EarlyMemory& memory) : queues_(&memory) {}

  bool empty() const { return queues_.empty(); }
  // Null if there is none.
  EarlyFragment* front(Tag tag);
  // Any tag of this group that has fragments.
  std::optional<Tag> tag_of_group(Tag group) const;
  void push(EarlyFragment fragment);
  // Returns false if there is none.
  bool pop(Tag tag);

 private:
  std::pmr::unordered_map<Tag, std::pmr::list<EarlyFragment>> queues_;  // none is empty
};

}  // namespace ucg
