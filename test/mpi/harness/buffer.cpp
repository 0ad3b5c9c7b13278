#include "buffer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace {

constexpr MPI_Aint guard_bytes = 128;

}  // namespace

Buffer::Buffer(const Element& element, const Storage& storage, const std::vector<int>& counts,
               bool mixed_types, std::byte guard)
    : shaped_(element, storage.shape), predefined_(element, {}), guard_(guard) {
  for (const int count : counts)
    blocks_.push_back({mixed_types && blocks_.size() % 2 == 1 ? &predefined_ : &shaped_, count});
  if (blocks_.empty()) return;
  arrange(storage.arrangement, mixed_types);
  allocate(storage.skew * element.extent);
  describe_to_mpi(std::get<PlainArguments>(arguments_), mixed_types);
  describe_to_mpi(std::get<LargeArguments>(arguments_), mixed_types);
}

void Buffer::arrange(Arrangement arrangement, bool mixed_types) {
  MPI_Aint end = 0;
  for (int i = 0; i < blocks(); ++i) {
    Block& block = blocks_[arrangement == Arrangement::descending ? blocks() - 1 - i : i];
    const Typemap& map = block.type->map();
    if (arrangement != Arrangement::packed) end += (i + 1) % 3 * map.extent;
    block.displacement = mixed_types ? end - map.lower_bound : end;
    end += block.bytes();
  }
  if (arrangement == Arrangement::negative)
    for (Block& block : blocks_) block.displacement -= end;
}

void Buffer::allocate(int skew) {
  MPI_Aint low = 0;
  MPI_Aint high = 0;
  for (const Block& block : blocks_) {
    const MPI_Aint start = block.displacement + block.type->map().lower_bound;
    low = std::min(low, start);
    high = std::max(high, start + block.bytes());
  }
  const auto page = static_cast<std::size_t>(getpagesize());
  bytes_ = (high - low + skew + 2 * guard_bytes + page - 1) / page * page;
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(page, bytes_)));
  std::memset(memory_.get(), static_cast<int>(guard_), bytes_);
  origin_ = memory_.get() + guard_bytes + skew - low;
}

template <class Kind>
void Buffer::describe_to_mpi(Kind& arguments, bool mixed_types) const {
  arguments.address = origin_;
  arguments.count = blocks_.front().items();
  arguments.type = shaped_.handle();
  for (const Block& block : blocks_) {
    arguments.counts.push_back(block.items());
    arguments.displacements.push_back(block.displacement /
                                      (mixed_types ? 1 : shaped_.map().extent));
    arguments.types.push_back(block.type->handle());
  }
}

void Buffer::write(int block, const Values& values) {
  blocks_.at(block).type->map().write(origin_ + blocks_[block].displacement, values);
}

Values Buffer::read(int block, std::size_t count) const {
  return blocks_.at(block).type->map().read(origin_ + blocks_[block].displacement, count);
}

bool Buffer::is_untouched_from(int block, int element) const {
  const Element& kind = *shaped_.map().element;
  const int count = blocks_.at(block).count;
  if (element >= count) return true;
  const Values all = read(block, count);
  for (; element < count; ++element)
    for (const auto& [offset, bytes] : kind.fields)
      if (std::ranges::count(
              std::span(all).subspan((std::size_t(element) * kind.extent) + offset, bytes),
              guard_) != std::ptrdiff_t(bytes))
        return false;
  return true;
}

bool Buffer::wipe() {
  const std::size_t extent = shaped_.map().element->extent;
  for (int i = 0; i < blocks(); ++i) write(i, Values(blocks_[i].count * extent, guard_));
  const std::byte* memory = memory_.get();
  return bytes_ == 0 || (*memory == guard_ && std::memcmp(memory, memory + 1, bytes_ - 1) == 0);
}
