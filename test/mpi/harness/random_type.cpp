#include "random_type.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>
#include <utility>

namespace {

MPI_Aint extent_of(MPI_Datatype type) {
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(type, &lower_bound, &extent);
  return extent;
}

// Intel MPI 2021.17 packs the wrong elements for a short last cycle of an outer dimension, so it is
// no reference for them.
bool misplaces_last_cycle() {
  std::array<char, 8192> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return std::string_view(version.data()).starts_with("Intel");
}

// Each of these makes a type of `rows` times `columns` of `inner`.
struct Constructor {
  MPI_Datatype vector() const {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    const int stride = (columns + own.between(0, 2)) * own.pick({1, 1, -1});
    if (own.one_in(2))
      MPI_Type_vector(rows, columns, stride, inner, &made);
    else
      MPI_Type_create_hvector(rows, columns, stride * extent_of(inner), inner, &made);
    return made;
  }

  // With blocks in any order, and perhaps an empty one.
  MPI_Datatype indexed() const {
    std::vector<int> lengths(rows, columns);
    const bool is_uneven = rows > 1 && own.one_in(2);
    if (is_uneven) {
      const int moved = own.between(1, columns);
      lengths.front() -= moved;
      lengths.back() += moved;
    }
    std::vector<int> order(rows);
    std::iota(order.begin(), order.end(), 0);
    if (own.one_in(2)) std::swap(order.front(), order[own.between(0, rows - 1)]);
    std::vector<int> starts(rows);
    std::vector<MPI_Aint> bytes(rows);
    for (int next = own.between(-2, 2); const int row : order) {
      starts[row] = next;
      bytes[row] = next * extent_of(inner);
      next += lengths[row] + own.pick({0, 0, 1, 3});
    }
    MPI_Datatype made = MPI_DATATYPE_NULL;
    const std::vector types(rows, inner);
    switch (own.between(is_uneven ? 2 : 0, 4)) {
      case 0: MPI_Type_create_indexed_block(rows, columns, starts.data(), inner, &made); break;
      case 1: MPI_Type_create_hindexed_block(rows, columns, bytes.data(), inner, &made); break;
      case 2: MPI_Type_indexed(rows, lengths.data(), starts.data(), inner, &made); break;
      case 3: MPI_Type_create_hindexed(rows, lengths.data(), bytes.data(), inner, &made); break;
      default: MPI_Type_create_struct(rows, lengths.data(), bytes.data(), types.data(), &made);
    }
    return made;
  }

  MPI_Datatype subarray() const {
    const std::array own_sizes{rows, columns};
    const std::array starts{own.between(0, 1), own.between(0, 2)};
    const std::array sizes{rows + starts[0], columns + starts[1] + own.between(0, 1)};
    const int order = own.pick({MPI_ORDER_C, MPI_ORDER_FORTRAN});
    MPI_Datatype made = MPI_DATATYPE_NULL;
#if MPI_VERSION >= 4 && !defined(OPEN_MPI)
    if (own.one_in(2)) {
      const std::array<MPI_Count, 6> n{sizes[0], sizes[1], rows, columns, starts[0], starts[1]};
      MPI_Type_create_subarray_c(2, n.data(), &n[2], &n[4], order, inner, &made);
      return made;
    }
#endif
    MPI_Type_create_subarray(2, sizes.data(), own_sizes.data(), starts.data(), order, inner, &made);
    return made;
  }

  // Rows in blocks, and columns in cycles that end with this process's last.
  MPI_Datatype distributed() const {
    const std::array processes{own.between(1, 2), own.between(1, 2)};
    const int process = own.between(0, (processes[0] * processes[1]) - 1);
    const int order = own.pick({MPI_ORDER_C, MPI_ORDER_FORTRAN});
    const int cycle = own.between(1, order == MPI_ORDER_FORTRAN && misplaces_last_cycle() ? 1 : 3);
    const int last = columns - 1;
    const std::array sizes{
        rows * processes[0],
        (((last / cycle * processes[1]) + (process % processes[1])) * cycle) + (last % cycle) + 1};
    const std::array<int, 2> kinds{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    const std::array<int, 2> lengths{MPI_DISTRIBUTE_DFLT_DARG, cycle};
    MPI_Datatype made = MPI_DATATYPE_NULL;
    MPI_Type_create_darray(processes[0] * processes[1], process, 2, sizes.data(), kinds.data(),
                           lengths.data(), processes.data(), order, inner, &made);
    return made;
  }

  // The columns of a matrix, one after another.
  MPI_Datatype transposed() const {
    std::array<MPI_Datatype, 4> made{};
    MPI_Type_vector(rows, 1, columns, inner, made.data());
    MPI_Type_create_resized(made[0], 0, extent_of(inner), &made[1]);
    MPI_Type_contiguous(columns, made[1], &made[2]);
    MPI_Type_create_resized(made[2], 0, extent_of(inner) * rows * columns, &made[3]);
    for (int part = 0; part < 3; ++part) MPI_Type_free(&made.at(part));
    return made[3];
  }

  MPI_Datatype any(bool inner_is_predefined) const {
    switch (own.between(0, inner_is_predefined ? 6 : 3)) {
      case 0: return vector();
      case 1:
      case 2: return indexed();
      case 4: return subarray();
      case 5: return distributed();
      case 6: return transposed();
      default: break;
    }
    MPI_Datatype made = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(rows * columns, inner, &made);
    return made;
  }

  Random& own;
  MPI_Datatype inner;
  int rows, columns;
};

}  // namespace

RandomType::RandomType(Random shared, Random& own, int depth)
    : handle_(
          shared.pick({MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT})) {
  for (; depth > 0; --depth) {
    const int rows = shared.pick({1, 2, 3, 5, depth == 1 ? 40 : 4});
    const int columns = shared.pick({1, 1, 2, 3, depth == 1 ? 17 : 4});
    MPI_Datatype made = Constructor{own, handle_, rows, columns}.any(!is_derived_);
    if (std::exchange(is_derived_, true)) MPI_Type_free(&handle_);
    handle_ = made;
  }
  if (is_derived_) MPI_Type_commit(&handle_);
}

RandomType::~RandomType() {
  if (is_derived_) MPI_Type_free(&handle_);
}

int RandomType::size() const {
  int size = 0;
  MPI_Type_size(handle_, &size);
  return size;
}

TypedBuffer::TypedBuffer(const RandomType& type, std::vector<int> block_counts, bool has_gaps)
    : counts(std::move(block_counts)), type_(type) {
  const int blocks = static_cast<int>(counts.size());
  const MPI_Aint extent = extent_of(type.handle());
  counts.push_back(0);  // Hosts refuse a null array, even an empty one.
  displacements.resize(counts.size());
  types.assign(counts.size(), type.handle());
  int items = 0;
  for (int index = 0; index < blocks; ++index) {
    const int block = has_gaps ? blocks - 1 - index : index;
    displacements[block] = items;
    items += counts[block] + (has_gaps ? 1 : 0);
  }
  for (const int displacement : displacements) {
    wide_byte_displacements.push_back(displacement * extent);
    byte_displacements.push_back(static_cast<int>(displacement * extent));
  }

  MPI_Aint first = 0;
  MPI_Aint span = 0;
  MPI_Type_get_true_extent(type.handle(), &first, &span);
  constexpr MPI_Aint guard = 64;
  origin_ = guard + std::max<MPI_Aint>(-first, 0);
  memory_.assign(origin_ + std::max<MPI_Aint>(first, 0) + (items * extent) + span + guard,
                 std::byte{0xa5});
  expected_ = memory_;
}

void TypedBuffer::fill(int block, int items, Random source) {
  unpack(memory_, block, items, source);
  expect(block, items, source);
}

void TypedBuffer::expect(int block, int items, Random source) {
  unpack(expected_, block, items, source);
}

void TypedBuffer::unpack(std::vector<std::byte>& memory, int block, int items,
                         Random source) const {
  if (items == 0) return;
  const int bytes = items * type_.size();
  std::vector<std::uint64_t> packed((bytes / 8) + 1);
  std::ranges::generate(packed, [&source] { return source.next(); });
  int position = 0;
  MPI_Unpack(packed.data(), bytes, &position, &memory[origin_ + wide_byte_displacements[block]],
             items, type_.handle(), MPI_COMM_SELF);
}
