#include "mpi/core/flatten.hpp"

#include <algorithm>
#include <span>

#include "mpi/core/error.hpp"
#include "mpi/core/libucg.hpp"

namespace ucg::mpi {
namespace {

std::shared_ptr<ucg_datatype> make_flat(std::span<const ucg_run_t> runs, int64_t extent) {
  ucg_datatype_h flat = nullptr;
  check(to_mpi(libucg.datatype_create(runs.data(), runs.size(), extent, &flat)));
  return {flat, libucg.datatype_destroy};
}

// Collects the blocks of one type.
class Flattener {
 public:
  // `length` instances of `part` at `offset`, and that `count` times, `stride` bytes apart.
  void add(const Datatype& part, int64_t offset, int64_t length, int64_t count = 1,
           int64_t stride = 0) {
    if (part.size == 0 || length <= 0 || count <= 0) return;
    size_ += count * length * part.size;
    offset += part.true_lb;
    const int64_t along = (length - 1) * part.extent;
    const int64_t across = (count - 1) * stride;
    first_ = std::min(first_, offset + std::min<int64_t>(along, 0) + std::min<int64_t>(across, 0));
    end_ = std::max(end_, offset + std::max<int64_t>(along, 0) + std::max<int64_t>(across, 0) +
                              part.true_extent);
    const auto times = static_cast<size_t>(count);
    if (part.is_contiguous(length)) {
      runs_.push_back({offset, times, stride, static_cast<size_t>(length * part.size)});
    } else if (!part.flat) {
      is_complete_ = false;
    } else if (count == 1 || length == 1) {
      if (inners_.empty() || inners_.back() != part.flat) inners_.push_back(part.flat);
      runs_.push_back(
          {offset, times * length, count == 1 ? part.extent : stride, 0, part.flat.get()});
    } else {
      const ucg_run_t block{0, static_cast<size_t>(length), part.extent, 0, part.flat.get()};
      inners_.push_back(make_flat({&block, 1}, 0));
      runs_.push_back({offset, times, stride, 0, inners_.back().get()});
    }
  }

  // Leaves the type to the host unless the runs have its size and its bounds. Open MPI, for one,
  // takes a stride of -1 byte for something else.
  void finish(Datatype& type) {
    if (!is_complete_ || size_ != type.size || size_ == 0 || first_ != type.true_lb ||
        end_ - first_ != type.true_extent)
      return;
    for (ucg_run_t& run : runs_) run.offset -= type.true_lb;
    type.dense = is_dense();
    if (!type.is_contiguous()) type.flat = make_flat(runs_, type.extent);
  }

  // A part of a type, of which the host knows nothing.
  Datatype finish_part(int64_t extent) {
    if (size_ == 0) return {};
    Datatype part{.size = size_, .extent = extent, .true_lb = first_, .true_extent = end_ - first_};
    finish(part);
    return part;
  }

 private:
  bool is_dense() const {
    int64_t end = 0;
    for (const ucg_run_t& run : runs_) {
      const auto bytes = static_cast<int64_t>(run.bytes);
      if (run.inner != nullptr || run.offset != end || (run.count > 1 && run.stride != bytes))
        return false;
      end += static_cast<int64_t>(run.count) * bytes;
    }
    return true;
  }

  std::vector<ucg_run_t> runs_;
  std::vector<std::shared_ptr<ucg_datatype>> inners_;
  int64_t size_ = 0, first_ = INT64_MAX, end_ = INT64_MIN;
  bool is_complete_ = true;
};

// What a subarray or a distributed array has of one dimension: blocks of `length` indices, `period`
// apart, from `first` on. The dimension's end may cut the last short.
struct Dimension {
  int64_t size, first, length, period;
};

// Each dimension is made of the one inside it.
void add_array(Flattener& whole, std::vector<Dimension> dimensions, int64_t order, Datatype part) {
  if (order == MPI_ORDER_C) std::ranges::reverse(dimensions);
  for (const auto [size, first, length, period] : dimensions) {
    const int64_t count = first + length > size ? 0 : ((size - first - length) / period) + 1;
    const int64_t rest = first + (count * period);
    Flattener row;
    row.add(part, first * part.extent, length, count, period * part.extent);
    row.add(part, rest * part.extent, size - rest);
    part = row.finish_part(size * part.extent);
  }
  whole.add(part, 0, 1);
}

void add_subarray(Flattener& whole, const TypeContents& contents) {
  const std::vector<int64_t>& n = contents.numbers;
  const int64_t rank = n[0];
  const int64_t* sizes = &n[contents.has_large_counts ? 2 : 1];
  std::vector<Dimension> dimensions(rank);
  for (int64_t i = 0; i < rank; ++i)
    dimensions[i] = {sizes[i], sizes[(2 * rank) + i], sizes[rank + i], sizes[i]};
  add_array(whole, dimensions, contents.has_large_counts ? n[1] : n.back(), contents.parts.front());
}

void add_distributed_array(Flattener& whole, const TypeContents& contents) {
  const std::vector<int64_t>& n = contents.numbers;
  const int64_t rank = n[2];
  const int64_t* sizes = &n[contents.has_large_counts ? 4 + (3 * rank) : 3];
  const int64_t* kinds = &n[contents.has_large_counts ? 3 : 3 + rank];
  int64_t process = n[1];
  std::vector<Dimension> dimensions(rank);
  for (int64_t i = rank; i-- > 0;) {
    const int64_t processes = kinds[(2 * rank) + i];
    int64_t length = kinds[rank + i];
    if (length == MPI_DISTRIBUTE_DFLT_DARG)
      length = kinds[i] == MPI_DISTRIBUTE_BLOCK ? (sizes[i] + processes - 1) / processes : 1;
    if (kinds[i] == MPI_DISTRIBUTE_NONE) length = sizes[i];
    dimensions[i] = {sizes[i], process % processes * length, length, processes * length};
    process /= processes;
  }
  add_array(whole, dimensions, kinds[3 * rank], contents.parts.front());
}

}  // namespace

void flatten(Datatype& type, const TypeContents& contents) {
  const std::vector<int64_t>& n = contents.numbers;
  const Datatype& part = contents.parts.front();
  const int combiner = contents.combiner;
  const bool in_elements = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
                           combiner == MPI_COMBINER_INDEXED_BLOCK;
  const int64_t unit = in_elements ? part.extent : 1;
  Flattener whole;
  switch (combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: whole.add(part, 0, 1); break;
    case MPI_COMBINER_CONTIGUOUS: whole.add(part, 0, n[0]); break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR: whole.add(part, 0, n[1], n[0], n[2] * unit); break;
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
      for (int64_t i = 0; i < n[0]; ++i) whole.add(part, n[2 + i] * unit, n[1]);
      break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
      for (int64_t i = 0; i < n[0]; ++i) whole.add(part, n[1 + n[0] + i] * unit, n[1 + i]);
      break;
    case MPI_COMBINER_STRUCT:
      for (int64_t i = 0; i < n[0]; ++i) whole.add(contents.parts[i], n[1 + n[0] + i], n[1 + i]);
      break;
    case MPI_COMBINER_SUBARRAY: add_subarray(whole, contents); break;
    case MPI_COMBINER_DARRAY: add_distributed_array(whole, contents); break;
    default: break;
  }
  whole.finish(type);
}

// Only the pairs for MINLOC and MAXLOC have padding. Their index is an int, and comes last.
void flatten_predefined(Datatype& type) {
  const Datatype byte{.size = 1, .extent = 1, .true_extent = 1, .dense = true};
  const int64_t index = std::min<int64_t>(sizeof(int), type.size);
  Flattener pair;
  pair.add(byte, type.true_lb, type.size - index);
  pair.add(byte, type.true_lb + type.true_extent - index, index);
  pair.finish(type);
}

}  // namespace ucg::mpi
