#include "elements.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <span>

#include "scenario.hpp"

namespace {

template <class Value, class Index>
struct Pair {
  Value value;
  Index index;

  bool operator==(const Pair&) const = default;
};

template <class T>
concept Located = requires(T pair) { pair.index; };

template <class T>
concept Complex = requires(T number) { number.imag(); };

template <class T>
struct Truth {
  T value;

  bool operator==(const Truth&) const = default;
};

std::uint32_t multiply_matrices(std::uint32_t left, std::uint32_t right) {
  using Matrix = std::array<std::uint8_t, 4>;
  const auto a = std::bit_cast<Matrix>(left);
  const auto b = std::bit_cast<Matrix>(right);
  Matrix product{};
  for (const int row : {0, 2})
    for (const int column : {0, 1})
      product[row + column] = a[row] * b[column] + a[row + 1] * b[column + 2];
  return std::bit_cast<std::uint32_t>(product);
}

bool apply_logical(Op op, bool left, bool right) {
  if (op == Op::land) return left && right;
  return op == Op::lor ? left || right : left != right;
}

template <std::integral T>
T apply(Op op, T left, T right) {
  const auto a = static_cast<unsigned long long>(std::make_unsigned_t<T>(left));
  const auto b = static_cast<unsigned long long>(std::make_unsigned_t<T>(right));
  switch (op) {
    case Op::sum: return static_cast<T>(a + b);
    case Op::prod: return static_cast<T>(a * b);
    case Op::min: return std::min(left, right);
    case Op::max: return std::max(left, right);
    case Op::band: return static_cast<T>(a & b);
    case Op::bor: return static_cast<T>(a | b);
    case Op::bxor: return static_cast<T>(a ^ b);
    case Op::matrix_product: return static_cast<T>(multiply_matrices(a, b));
    default: return apply_logical(op, left, right);
  }
}

template <std::floating_point T>
T apply(Op op, T left, T right) {
  switch (op) {
    case Op::sum: return left + right;
    case Op::prod: return left * right;
    case Op::min: return std::min(left, right);
    default: return std::max(left, right);
  }
}

template <Complex T>
T apply(Op op, T left, T right) {
  return op == Op::sum ? left + right : left * right;
}

template <Located T>
T apply(Op op, T left, T right) {
  if (left.value == right.value) return left.index < right.index ? left : right;
  return (left.value < right.value) == (op == Op::minloc) ? left : right;
}

template <class T>
Truth<T> apply(Op op, Truth<T> left, Truth<T> right) {
  return {apply_logical(op, left.value, right.value)};
}

// Mostly false for LOR and mostly true for LAND, or many ranks would always give one answer.
bool draw_truth(Random& random, Op op) { return random.one_in(6) == (op == Op::lor); }

template <std::integral T>
void draw_one(Random& random, Op op, T& value) {
  std::uint64_t bits = random.next();
  // Odd factors and invertible matrices keep a long product from decaying to zero.
  if (op == Op::prod) bits |= 1U;
  if (op == Op::matrix_product) bits = (bits | 0x01000001U) & ~0x100U;
  if ((op == Op::land || op == Op::lor || op == Op::lxor) && !draw_truth(random, op)) bits = 0;
  value = static_cast<T>(bits);
}

template <std::floating_point T>
void draw_one(Random& random, Op op, T& value) {
  value =
      static_cast<T>(op == Op::prod ? random.pick({-2, -1, 1, 2}) : random.between(-9999, 9999));
}

template <class T>
void draw_one(Random& random, Op op, std::complex<T>& value) {
  std::array<T, 2> parts{};
  for (T& part : parts) draw_one(random, op, part);
  value = {parts[0], parts[1]};
}

template <class Value, class Index>
void draw_one(Random& random, Op /*op*/, Pair<Value, Index>& pair) {
  pair.value = static_cast<Value>(random.between(-2, 2));  // few values, so that there are ties
  pair.index = static_cast<Index>(random.between(0, 99999));
}

template <class T>
void draw_one(Random& random, Op op, Truth<T>& truth) {
  truth.value = draw_truth(random, op);
}

template <class T, class Bytes>
std::span<T> view(Bytes& values) {
  return {reinterpret_cast<T*>(values.data()), values.size() / sizeof(T)};
}

template <class T>
Values draw(Random random, Op op, std::size_t count) {
  Values values(count * sizeof(T));
  for (T& value : view<T>(values)) draw_one(random, op, value);
  return values;
}

template <class T>
void fold(Op op, const Values& left, Values& right) {
  const auto lefts = view<const T>(left);
  const auto rights = view<T>(right);
  for (std::size_t i = 0; i < rights.size(); ++i) rights[i] = apply(op, lefts[i], rights[i]);
}

template <class T>
std::ptrdiff_t mismatch(const Values& a, const Values& b) {
  const auto first = view<const T>(a);
  const auto where = std::mismatch(first.begin(), first.end(), view<const T>(b).begin()).first;
  return where == first.end() ? -1 : where - first.begin();
}

template <class T>
Element make(std::string_view name, MPI_Datatype handle, const std::vector<Op>& ops) {
  std::vector<Element::Field> fields{{0, sizeof(T)}};
  if constexpr (Located<T>)
    fields = {{0, sizeof(T::value)}, {offsetof(T, index), sizeof(T::index)}};
  return {name,    handle,  ops,        sizeof(T), fields, std::integral<T>, std::is_signed_v<T>,
          draw<T>, fold<T>, mismatch<T>};
}

std::vector<Element> list_elements() {
  using enum Op;
  const std::vector complex{sum, prod};
  const std::vector real{sum, prod, min, max};
  const std::vector bits{band, bor, bxor};
  const std::vector logical{land, lor, lxor};
  const std::vector fortran_integer{sum, prod, min, max, band, bor, bxor};
  const std::vector integer{sum, prod, min, max, band, bor, bxor, land, lor, lxor};
  const std::vector located{minloc, maxloc};
#define ELEMENT(handle, ops, ...) make<__VA_ARGS__>(#handle, handle, ops)
  return {
      ELEMENT(MPI_INT8_T, integer, std::int8_t),
      ELEMENT(MPI_INT16_T, integer, std::int16_t),
      ELEMENT(MPI_INT32_T, integer, std::int32_t),
      ELEMENT(MPI_INT64_T, integer, std::int64_t),
      ELEMENT(MPI_UINT8_T, integer, std::uint8_t),
      ELEMENT(MPI_UINT16_T, integer, std::uint16_t),
      ELEMENT(MPI_UINT32_T, integer, std::uint32_t),
      ELEMENT(MPI_UINT64_T, integer, std::uint64_t),
      ELEMENT(MPI_SIGNED_CHAR, integer, signed char),
      ELEMENT(MPI_SHORT, integer, short),
      ELEMENT(MPI_INT, integer, int),
      ELEMENT(MPI_LONG, integer, long),
      ELEMENT(MPI_LONG_LONG, integer, long long),
      ELEMENT(MPI_UNSIGNED_CHAR, integer, unsigned char),
      ELEMENT(MPI_UNSIGNED_SHORT, integer, unsigned short),
      ELEMENT(MPI_UNSIGNED, integer, unsigned),
      ELEMENT(MPI_UNSIGNED_LONG, integer, unsigned long),
      ELEMENT(MPI_UNSIGNED_LONG_LONG, integer, unsigned long long),
      ELEMENT(MPI_AINT, fortran_integer, MPI_Aint),
      ELEMENT(MPI_OFFSET, fortran_integer, MPI_Offset),
      ELEMENT(MPI_COUNT, fortran_integer, MPI_Count),
      ELEMENT(MPI_INTEGER, fortran_integer, int),
      ELEMENT(MPI_INTEGER1, fortran_integer, std::int8_t),
      ELEMENT(MPI_INTEGER2, fortran_integer, std::int16_t),
      ELEMENT(MPI_INTEGER4, fortran_integer, std::int32_t),
      ELEMENT(MPI_INTEGER8, fortran_integer, std::int64_t),
      ELEMENT(MPI_BYTE, bits, std::uint8_t),
      ELEMENT(MPI_C_BOOL, logical, Truth<std::uint8_t>),
      ELEMENT(MPI_CXX_BOOL, logical, Truth<std::uint8_t>),
      ELEMENT(MPI_LOGICAL, logical, Truth<int>),
      ELEMENT(MPI_FLOAT, real, float),
      ELEMENT(MPI_DOUBLE, real, double),
      ELEMENT(MPI_LONG_DOUBLE, real, long double),
      ELEMENT(MPI_REAL, real, float),
      ELEMENT(MPI_REAL4, real, float),
      ELEMENT(MPI_REAL8, real, double),
      ELEMENT(MPI_DOUBLE_PRECISION, real, double),
      ELEMENT(MPI_C_FLOAT_COMPLEX, complex, std::complex<float>),
      ELEMENT(MPI_C_DOUBLE_COMPLEX, complex, std::complex<double>),
      ELEMENT(MPI_C_LONG_DOUBLE_COMPLEX, complex, std::complex<long double>),
      ELEMENT(MPI_CXX_DOUBLE_COMPLEX, complex, std::complex<double>),
      ELEMENT(MPI_COMPLEX, complex, std::complex<float>),
      ELEMENT(MPI_DOUBLE_COMPLEX, complex, std::complex<double>),
      ELEMENT(MPI_SHORT_INT, located, Pair<short, int>),
      ELEMENT(MPI_2INT, located, Pair<int, int>),
      ELEMENT(MPI_LONG_INT, located, Pair<long, int>),
      ELEMENT(MPI_FLOAT_INT, located, Pair<float, int>),
      ELEMENT(MPI_DOUBLE_INT, located, Pair<double, int>),
      ELEMENT(MPI_LONG_DOUBLE_INT, located, Pair<long double, int>),
      ELEMENT(MPI_2INTEGER, located, Pair<int, int>),
      ELEMENT(MPI_2REAL, located, Pair<float, float>),
      ELEMENT(MPI_2DOUBLE_PRECISION, located, Pair<double, double>),
  };
#undef ELEMENT
}

}  // namespace

std::string_view name_of(Op op) {
  constexpr std::array names{"SUM",  "PROD", "MIN",  "MAX",    "LAND",   "LOR",           "LXOR",
                             "BAND", "BOR",  "BXOR", "MINLOC", "MAXLOC", "matrix product"};
  return names.at(static_cast<std::size_t>(op));
}

MPI_Op predefined_op(Op op) {
  const std::array handles{MPI_SUM,    MPI_PROD,   MPI_MIN,    MPI_MAX, MPI_LAND,
                           MPI_LOR,    MPI_LXOR,   MPI_BAND,   MPI_BOR, MPI_BXOR,
                           MPI_MINLOC, MPI_MAXLOC, MPI_OP_NULL};
  return handles.at(static_cast<std::size_t>(op));
}

const std::vector<Element>& all_elements() {
  static const std::vector<Element> elements = list_elements();
  return elements;
}

const Element& element_of(MPI_Datatype handle) {
  const auto found = std::ranges::find(all_elements(), handle, &Element::handle);
  EXPECT(found != all_elements().end());
  return *found;
}
