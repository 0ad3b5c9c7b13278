#include "datatype.hpp"

#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "scenario.hpp"

namespace {

// A user op learns its layout from the handle alone, so it fails unless it gets the caller's.
// Entries outlive their types, which may be freed while a call is pending.
std::map<MPI_Datatype, Typemap> typemaps;
std::mutex typemaps_mutex;

Typemap typemap_of(MPI_Datatype handle) {
  const std::lock_guard lock(typemaps_mutex);
  if (!typemaps.contains(handle)) fail("the user op got a datatype that is not the caller's");
  return typemaps.at(handle);
}

template <Op op>
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void combine(void* left, void* right, int* items, MPI_Datatype* handle) {
  const Typemap map = typemap_of(*handle);
  const std::size_t count = static_cast<std::size_t>(*items) * map.shape.elements;
  Values result = map.read(static_cast<std::byte*>(right), count);
  map.element->fold(op, map.read(static_cast<std::byte*>(left), count), result);
  map.write(static_cast<std::byte*>(right), result);
}

template <std::size_t... ops>
constexpr auto list_callbacks(std::index_sequence<ops...> /*ops*/) {
  return std::array{&combine<static_cast<Op>(ops)>...};
}

constexpr auto callbacks =
    list_callbacks(std::make_index_sequence<static_cast<std::size_t>(Op::matrix_product) + 1>());

int stride_of(const Shape& shape) {
  if (shape.kind == Shape::strided) return 2;
  return shape.kind == Shape::reversed ? -1 : 1;
}

MPI_Datatype derive(const Element& element, const Shape& shape) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (shape.kind == Shape::shifted) {
    MPI_Type_create_hindexed(1, &shape.elements, &shape.shift, element.handle, &type);
  } else if (shape.kind == Shape::reversed && element.extent == 1) {
    // Open MPI takes a vector's stride of -1 byte to mean that none was given.
    std::vector<int> places(shape.elements);
    for (int i = 0; i < shape.elements; ++i) places[i] = -i;
    MPI_Type_create_indexed_block(shape.elements, 1, places.data(), element.handle, &type);
  } else if (stride_of(shape) != 1) {
    MPI_Type_vector(shape.elements, 1, stride_of(shape), element.handle, &type);
  } else {
    MPI_Type_contiguous(shape.elements, element.handle, &type);
  }
  if (shape.kind == Shape::padded) {
    MPI_Datatype dense = type;
    MPI_Type_create_resized(dense, 0, MPI_Aint{shape.elements + 1} * element.extent, &type);
    MPI_Type_free(&dense);
  }
  MPI_Type_commit(&type);
  return type;
}

// Calls visit(offset in the buffer, offset in the values, bytes) for all that MPI would move.
template <class Visit>
void for_each_piece(const Typemap& map, std::size_t count, Visit visit) {
  const Element& element = *map.element;
  const MPI_Aint step = MPI_Aint{stride_of(map.shape)} * element.extent;
  if (count > 0 && element.fields.size() == 1 && step > 0 &&
      map.extent == MPI_Aint{map.shape.elements} * element.extent)
    return visit(map.shape.shift, 0, count * element.extent);

  std::size_t packed = 0;
  for (MPI_Aint item = map.shape.shift; packed < count * element.extent; item += map.extent)
    for (int i = 0; i < map.shape.elements; ++i, packed += element.extent)
      for (const auto [offset, bytes] : element.fields)
        visit(item + i * step + static_cast<MPI_Aint>(offset), packed + offset, bytes);
}

}  // namespace

std::string describe(const Shape& shape) {
  constexpr std::array kinds{"predefined", "contiguous", "strided",
                             "reversed",   "padded",     "shifted"};
  return fmt::format("{}({})", kinds.at(shape.kind), shape.elements);
}

Values Typemap::read(const std::byte* buffer, std::size_t count) const {
  Values values(count * element->extent);
  for_each_piece(*this, count, [&](MPI_Aint spread, std::size_t packed, std::size_t bytes) {
    std::memcpy(&values[packed], buffer + spread, bytes);
  });
  return values;
}

void Typemap::write(std::byte* buffer, const Values& values) const {
  for_each_piece(*this, values.size() / element->extent,
                 [&](MPI_Aint spread, std::size_t packed, std::size_t bytes) {
                   std::memcpy(buffer + spread, &values[packed], bytes);
                 });
}

Datatype::Datatype(const Element& element, Shape shape)
    : handle_(shape.kind == Shape::predefined ? element.handle : derive(element, shape)),
      map_{&element, shape} {
  MPI_Type_get_extent(handle_, &map_.lower_bound, &map_.extent);
  const std::lock_guard lock(typemaps_mutex);
  typemaps.insert_or_assign(handle_, map_);
}

void Datatype::free() {
  if (map_.shape.kind != Shape::predefined && handle_ != MPI_DATATYPE_NULL) MPI_Type_free(&handle_);
}

Operation::Operation(Op op, bool user_defined)
    : handle_(predefined_op(op)), owned_(user_defined || handle_ == MPI_OP_NULL) {
  if (owned_)
    MPI_Op_create(callbacks.at(static_cast<std::size_t>(op)), op != Op::matrix_product, &handle_);
}

void Operation::free() {
  if (std::exchange(owned_, false)) MPI_Op_free(&handle_);
}
