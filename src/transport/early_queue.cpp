#include "transport/early_queue.hpp"

#include <cstring>
#include <utility>

namespace ucg {

void* EarlyMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
  void* memory = pool_.allocate(bytes, alignment);
  in_use_ += bytes;
  return memory;
}

void EarlyMemory::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
  pool_.deallocate(memory, bytes, alignment);
  in_use_ -= bytes;
}

EarlyFragment::EarlyFragment(const Fragment& fragment, Offer its_offer, EarlyMemory& memory)
    : offer(std::move(its_offer)),
      header_(*fragment.header),
      protocol_(fragment.protocol),
      data_(nullptr, {&memory, fragment.data.size()}) {
  if (fragment.data.empty()) return;
  data_.reset(static_cast<std::byte*>(memory.allocate(fragment.data.size())));
  std::memcpy(data_.get(), fragment.data.data(), fragment.data.size());
}

EarlyFragment* EarlyQueue::front(Tag tag) {
  const auto found = queues_.find(tag);
  return found != queues_.end() ? &found->second.front() : nullptr;
}

std::optional<Tag> EarlyQueue::tag_of_group(Tag group) const {
  for (const auto& [tag, queue] : queues_)
    if (tag - group < lane_limit) return tag;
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
