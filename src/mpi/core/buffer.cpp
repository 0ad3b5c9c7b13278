#include "mpi/core/buffer.hpp"

#include <algorithm>
#include <bit>

#include "mpi/core/device.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {
namespace {

// Negative if any count is.
MPI_Count sum_of(const Integers& counts, int ranks) {
  MPI_Count sum = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    if (counts[rank] < 0) return -1;
    sum += counts[rank];
  }
  return sum;
}

// The last element may be incomplete.
void unpack_part(const UserBuffer::Part& part, const std::byte* packed, size_t bytes) {
  const Datatype& type = *part.type;
  if (type.is_contiguous(part.count) && device::copy(part.memory, part.first_byte(), packed, bytes))
    return;
  const MPI_Count whole = static_cast<MPI_Count>(bytes) / type.size;
  host::unpack(packed, part.address, whole, type);
  const size_t rest = bytes % type.size;
  if (rest == 0) return;
  std::vector<std::byte> element(type.size);
  void* last = displaced(part.address, whole * type.extent);
  host::pack(last, 1, type, element.data());
  std::copy_n(packed + (bytes - rest), rest, element.begin());
  host::unpack(element.data(), last, 1, type);
}

}  // namespace

void UserBuffer::clear() {
  parts_.clear();
  sizes_.clear();
  bytes_ = block_bytes_ = 0;
}

void UserBuffer::describe(const Side& side, Holds holds, const Communicator& comm) {
  clear();
  if (holds == Holds::nothing) return;
  require(side.buffer != MPI_IN_PLACE, host::misplaced_buffer);
  require(holds <= Holds::per_rank || side.counts, MPI_ERR_ARG);
  if (holds == Holds::displaced) {
    require(static_cast<bool>(side.displacements), MPI_ERR_ARG);
    const Datatype* type = find_datatype(side.type);
    for (int rank = 0; rank < comm.size(); ++rank) add_block(side, rank, type);
    block_bytes_ = sizes_[comm.rank()];
    return;
  }

  const MPI_Count block = side.counts ? side.counts[comm.rank()] : side.count;
  MPI_Count count = block;
  if (holds == Holds::per_rank) count *= comm.size();
  if (holds == Holds::all_shares) count = sum_of(side.counts, comm.size());
  const Datatype* type = find_datatype(side.type);
  add(side.buffer, count, type);
  block_bytes_ = block * type->size;
}

void UserBuffer::describe_edges(const Side& side, std::span<const int> peers) {
  clear();
  require(side.buffer != MPI_IN_PLACE, host::misplaced_buffer);
  const Datatype* type = find_datatype(side.type);
  for (size_t block = 0; block < peers.size(); ++block) {
    if (peers[block] == MPI_PROC_NULL)
      sizes_.push_back(0);
    else
      add_block(side, block, type);
  }
}

// `type` is that of the block before.
void UserBuffer::add_block(const Side& side, size_t block, const Datatype*& type) {
  const MPI_Count count = side.counts ? side.counts[block] : side.count;
  // MPICH never looks at the type of an empty block.
  if (side.types != nullptr && count == 0) {
    sizes_.push_back(0);
    return;
  }
  if (side.types != nullptr && (type == nullptr || type->handle != side.types[block]))
    type = find_datatype(side.types[block]);
  require(type != nullptr, MPI_ERR_TYPE);
  const int64_t unit = side.types != nullptr ? 1 : type->extent;
  const int64_t start =
      side.displacements ? side.displacements[block] : static_cast<int64_t>(block) * count;
  add(displaced(side.buffer, start * unit), count, type);
  sizes_.push_back(count * type->size);
}

void UserBuffer::add(const void* address, MPI_Count count, const Datatype* type) {
  require(count >= 0, MPI_ERR_COUNT);
  require(type != nullptr && (count == 0 || type->handle != MPI_DATATYPE_NULL), MPI_ERR_TYPE);
  if (count == 0 || type->size == 0) return;
  parts_.push_back({const_cast<void*>(address), count, type});
  bytes_ += parts_.back().bytes();
  require(parts_.back().first_byte() != nullptr, MPI_ERR_BUFFER);
}

void UserBuffer::place(Staging staging) {
  staged_ = is_gapped_ = false;
  if (staging != Staging::never)
    for (Part& part : parts_) {
      if (!device::is_ruled_out())
        part.memory = device::memory_type_of(part.first_byte(), part.bytes());
      if (part.memory == UCS_MEMORY_TYPE_HOST) flatten_if_it_pays(*part.type, bytes_);
      is_gapped_ |= part.is_gapped();
      staged_ |= staging == Staging::always || part.memory != UCS_MEMORY_TYPE_HOST ||
                 (part.is_gapped() &&
                  (staging == Staging::if_gapped || part.type->flattened() == nullptr));
    }
  is_gapped_ &= !staged_;
  if (staged_)
    data_ = staging_.reserve(bytes_);
  else if (parts_.empty())
    data_ = nullptr;
  else
    data_ = parts_.front().first_byte();
  datatype_ = is_gapped_ && sizes_.empty() ? parts_.front().type->flattened() : nullptr;
  place_blocks();
}

void UserBuffer::place_blocks() {
  offsets_.resize(sizes_.size());
  datatypes_.resize(is_gapped_ ? sizes_.size() : 0);
  auto part = parts_.begin();
  size_t packed = 0;
  for (size_t block = 0; block < sizes_.size(); ++block) {
    offsets_[block] = 0;
    if (sizes_[block] == 0) continue;
    const auto own = std::bit_cast<uintptr_t>(part->first_byte());
    offsets_[block] =
        static_cast<ptrdiff_t>(staged_ ? packed : own - std::bit_cast<uintptr_t>(data_));
    if (is_gapped_) datatypes_[block] = part->is_gapped() ? part->type->flattened() : nullptr;
    packed += sizes_[block];
    ++part;
  }
}

void UserBuffer::pack() const {
  if (!staged_) return;
  auto* next = static_cast<std::byte*>(data_);
  for (const Part& part : parts_) {
    if (part.is_gapped() || !device::copy(part.memory, next, part.first_byte(), part.bytes()))
      host::pack(part.address, part.count, *part.type, next);
    next += part.bytes();
  }
}

void UserBuffer::unpack(size_t bytes) const {
  if (!staged_) return;
  const auto* next = static_cast<const std::byte*>(data_);
  for (auto part = parts_.begin(); bytes > 0; ++part) {
    const size_t length = std::min(bytes, part->bytes());
    unpack_part(*part, next, length);
    next += length;
    bytes -= length;
  }
}

size_t* UserBuffer::expect_received() {
  if (sizes_.empty())
    received_.assign(1, bytes_);
  else
    received_ = sizes_;
  return received_.data();
}

void UserBuffer::unpack_received() const {
  if (!staged_) return;
  const auto* next = static_cast<const std::byte*>(data_);
  size_t block = 0;
  for (const Part& part : parts_) {
    while (!sizes_.empty() && sizes_[block] == 0) ++block;
    unpack_part(part, next, received_[block++]);
    next += part.bytes();
  }
}

size_t UserBuffer::memory() const {
  return staging_.capacity() + parts_.capacity() * sizeof(Part) +
         sizes_.capacity() * (2 * sizeof(size_t) + sizeof(ptrdiff_t) + sizeof(void*));
}

}  // namespace ucg::mpi
