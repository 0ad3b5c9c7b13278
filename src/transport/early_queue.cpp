#include "transport/early_queue.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "datatype/copy_bytes.hpp"

namespace ucg {
namespace {

constexpr std::size_t most_spare_bytes = 8 << 20U;

std::size_t block_for(std::size_t bytes) { return std::bit_ceil(std::max(bytes, sizeof(void*))); }

}  // namespace

EarlyMemory::~EarlyMemory() {
  for (Spare* spare : spares_)
    while (spare != nullptr) ::operator delete(std::exchange(spare, spare->next));
}

void* EarlyMemory::do_allocate(std::size_t bytes, std::size_t /*alignment*/) {
  const std::size_t block = block_for(bytes);
  Spare*& spare = spares_[std::countr_zero(block)];
  // Several at once, since the order of arrival varies from call to call.
  if (spare == nullptr)
    for (std::size_t blocks = std::clamp<std::size_t>((256 << 10U) / block, 1, 128); blocks > 0;
         --blocks)
      keep(::operator new(block), block);
  spare_bytes_ -= block;
  in_use_ += block;
  return std::exchange(spare, spare->next);
}

void EarlyMemory::do_deallocate(void* memory, std::size_t bytes, std::size_t /*alignment*/) {
  const std::size_t block = block_for(bytes);
  in_use_ -= block;
  spare_bytes_ + block <= most_spare_bytes ? keep(memory, block) : ::operator delete(memory);
}

void EarlyMemory::keep(void* memory, std::size_t block) {
  Spare*& spare = spares_[std::countr_zero(block)];
  spare = new (memory) Spare{spare};
  spare_bytes_ += block;
}

EarlyFragment::EarlyFragment(const Fragment& fragment, Offer its_offer, EarlyMemory& memory)
    : offer(std::move(its_offer)),
      header_(*fragment.header),
      protocol_(fragment.protocol),
      data_(nullptr, {&memory, fragment.data.size()}) {
  if (fragment.data.empty()) return;
  data_.reset(static_cast<std::byte*>(memory.allocate(fragment.data.size())));
  copy_bytes(data_.get(), fragment.data);
}

EarlyFragment* EarlyQueue::front(Tag tag) {
  const auto found = queues_.find(tag);
  return found != queues_.end() ? &found->second.front() : nullptr;
}

std::optional<Tag> EarlyQueue::tag_of_group(Tag group) const {
  for (const auto& [tag, queue] : queues_)
    if (belongs_to(*queue.front().view().header, group)) return tag;
  return std::nullopt;
}

void EarlyQueue::push(EarlyFragment fragment) {
  const Tag tag = fragment.view().header->tag;
  // In two steps, so that running out of memory leaves no empty queue.
  std::pmr::list<EarlyFragment> added(queues_.get_allocator());
  added.push_back(std::move(fragment));
  std::pmr::list<EarlyFragment>& queue = queues_[tag];
  queue.splice(queue.end(), added);
}

bool EarlyQueue::pop(Tag tag) {
  const auto found = queues_.find(tag);
  if (found == queues_.end()) return false;
  found->second.pop_front();
  if (found->second.empty()) queues_.erase(found);
  return true;
}

}  // namespace ucg
