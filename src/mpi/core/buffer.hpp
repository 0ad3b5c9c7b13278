// One side of a call as the engine needs it: in host memory, and packed or with a flattened type.
// That is the user's own buffer where it can be, and otherwise a staged copy.
#pragma once

#include <ucg/ucg.h>

#include <span>
#include <vector>

#include "mpi/core/arguments.hpp"
#include "mpi/core/communicator.hpp"
#include "util/storage.hpp"

namespace ucg::mpi {

enum class Staging : std::uint8_t { if_needed, if_gapped, always, never };

class UserBuffer {
 public:
  // Reads the arguments, and throws MpiError if the host would refuse them.
  void describe(const Side& side, Holds holds, const Communicator& comm);
  // The same, for a block from or to each of these ranks.
  void describe_edges(const Side& side, std::span<const int> peers);

  // Decides where the engine finds the data.
  void place(Staging staging);

  void pack() const;
  // Copies out at most the first `bytes`.
  void unpack(size_t bytes) const;
  // For blocks that may come shorter: where their sizes go, and what then copies them out.
  size_t* expect_received();
  void unpack_received() const;

  bool is_staged() const { return staged_; }
  void* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  // This rank's own block, or with equal blocks any one.
  size_t block_bytes() const { return block_bytes_; }
  std::byte* block_of(int rank) const {
    return static_cast<std::byte*>(displaced(data_, offsets_.empty() ? 0 : offsets_[rank]));
  }
  // In bytes, for a side that holds displaced blocks.
  ucg_blocks_t blocks() const { return {sizes_.data(), offsets_.data()}; }
  // Null where there are no gaps: for all of the side, and for each of its displaced blocks.
  ucg_datatype_h datatype() const { return datatype_; }
  const ucg_datatype_h* datatypes() const {
    return datatypes_.empty() ? nullptr : datatypes_.data();
  }
  bool needs_its_types() const { return staged_ || is_gapped_; }
  size_t memory() const;

  // A run of elements, which is not empty, as the user laid it out.
  struct Part {
    void* address;
    MPI_Count count;
    const Datatype* type;
    ucs_memory_type_t memory = UCS_MEMORY_TYPE_HOST;

    size_t bytes() const { return count * type->size; }
    bool is_gapped() const { return !type->is_contiguous(count); }
    void* first_byte() const { return displaced(address, type->true_lb); }
  };
  const std::vector<Part>& parts() const { return parts_; }

 private:
  void add(const void* address, MPI_Count count, const Datatype* type);
  void clear();
  void add_block(const Side& side, size_t block, const Datatype*& type);
  void place_blocks();

  std::vector<Part> parts_;
  std::vector<size_t> sizes_, received_;
  std::vector<ptrdiff_t> offsets_;
  ucg_datatype_h datatype_ = nullptr;
  std::vector<ucg_datatype_h> datatypes_;
  Storage staging_;
  void* data_ = nullptr;
  size_t bytes_ = 0;
  size_t block_bytes_ = 0;
  bool staged_ = false, is_gapped_ = false;
};

}  // namespace ucg::mpi
