#include "mpi/core/buffer.hpp"

#include <algorithm>
#include <bit>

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

}  // namespace

bool Buffer::describe(const Side& side, Holds holds, const Communicator& comm) {
  pieces_.clear();
  sizes_.clear();
  bytes_ = block_bytes_ = 0;
  if (holds == Holds::nothing) return true;
  if (side.buffer == MPI_IN_PLACE) return false;
  if (holds > Holds::per_rank && !side.counts) return false;
  if (holds == Holds::displaced) return describe_displaced(side, comm);

  const MPI_Count block = side.counts ? side.counts[comm.rank()] : side.count;
  MPI_Count count = block;
  if (holds == Holds::per_rank) count *= comm.size();
  if (holds == Holds::all_shares) count = sum_of(side.counts, comm.size());
  const Datatype* type = find_datatype(side.type);
  if (!add(side.buffer, count, type)) return false;
  block_bytes_ = block * type->size;
  return true;
}

bool Buffer::describe_displaced(const Side& side, const Communicator& comm) {
  if (!side.displacements) return false;
  const Datatype* type = find_datatype(side.type);
  for (int rank = 0; rank < comm.size(); ++rank) {
    // MPICH never looks at the type of an empty block, and this rank must not leave the others.
    if (side.types != nullptr && side.counts[rank] == 0) {
      sizes_.push_back(0);
      continue;
    }
    if (side.types != nullptr && (type == nullptr || type->handle != side.types[rank]))
      type = find_datatype(side.types[rank]);
    if (type == nullptr) return false;
    const int64_t unit = side.types != nullptr ? 1 : type->extent;
    const MPI_Count count = side.counts[rank];
    if (!add(displaced(side.buffer, side.displacements[rank] * unit), count, type)) return false;
    sizes_.push_back(count * type->size);
  }
  block_bytes_ = sizes_[comm.rank()];
  return true;
}

bool Buffer::add(const void* address, MPI_Count count, const Datatype* type) {
  if (type == nullptr || count < 0) return false;
  if (count == 0) return true;
  if (type->size == 0) return type->handle != MPI_DATATYPE_NULL;
  pieces_.push_back({const_cast<void*>(address), count, type});
  bytes_ += pieces_.back().bytes();
  return pieces_.back().first_byte() != nullptr;
}

bool Buffer::needs_staging(const Communicator& comm) const {
  return std::ranges::any_of(pieces_, [&](const Piece& piece) {
    if (!piece.type->is_contiguous(piece.count)) return true;
    return !comm.takes_any_buffer() &&
           ucg_context_is_device_memory(runtime::context(), piece.first_byte(), piece.bytes());
  });
}

void Buffer::place(const Communicator& comm, bool is_overwritten) {
  staged_ = (is_overwritten && !pieces_.empty()) || needs_staging(comm);
  if (staged_)
    data_ = staging_.reserve(bytes_);
  else if (pieces_.empty())
    data_ = nullptr;
  else
    data_ = std::ranges::min(pieces_, {}, &Piece::first_byte).first_byte();

  offsets_.assign(sizes_.size(), 0);
  auto piece = pieces_.begin();
  size_t packed = 0;
  for (size_t rank = 0; rank < sizes_.size(); ++rank) {
    if (sizes_[rank] == 0) continue;
    const auto own = std::bit_cast<uintptr_t>(piece++->first_byte());
    offsets_[rank] =
        static_cast<ptrdiff_t>(staged_ ? packed : own - std::bit_cast<uintptr_t>(data_));
    packed += sizes_[rank];
  }
}

void Buffer::pack() const {
  if (!staged_) return;
  auto* next = static_cast<std::byte*>(data_);
  for (const Piece& piece : pieces_) {
    host::pack(piece.address, piece.count, *piece.type, next);
    next += piece.bytes();
  }
}

void Buffer::unpack(size_t bytes) const {
  if (!staged_) return;
  const auto* next = static_cast<const std::byte*>(data_);
  for (auto piece = pieces_.begin(); bytes > 0; ++piece) {
    const size_t part = std::min(bytes, piece->bytes());
    host::unpack(next, piece->address, static_cast<MPI_Count>(part) / piece->type->size,
                 *piece->type);
    next += part;
    bytes -= part;
  }
}

size_t Buffer::memory() const {
  return staging_.capacity() + pieces_.capacity() * sizeof(Piece) +
         sizes_.capacity() * (sizeof(size_t) + sizeof(ptrdiff_t));
}

}  // namespace ucg::mpi
