#include "mpi/core/datatype.hpp"

#include <atomic>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/core/typemap.hpp"

namespace ucg::mpi {

constinit NoDestructor<std::array<Datatype, 1 << predefined_bits>> predefined_types;

namespace {

template <ucg_op_t... Ops>
constexpr uint16_t op_set = ((1U << Ops) | ...);
constexpr uint16_t sums = op_set<UCG_OP_SUM, UCG_OP_PROD>;
constexpr uint16_t arithmetic = sums | op_set<UCG_OP_MIN, UCG_OP_MAX>;
constexpr uint16_t logical = op_set<UCG_OP_LAND, UCG_OP_LOR, UCG_OP_LXOR>;
constexpr uint16_t bitwise = op_set<UCG_OP_BAND, UCG_OP_BOR, UCG_OP_BXOR>;
constexpr uint16_t location = op_set<UCG_OP_MINLOC, UCG_OP_MAXLOC>;

// Types that take the same ops. Their size tells which of the engine's elements they are.
struct Family {
  uint16_t ops;
  struct Member {
    size_t size;
    ucg_type_t element;
  };
  std::array<Member, 4> members;
};

constexpr Family signed_with(uint16_t ops) {
  return {ops,
          {{{1, UCG_TYPE_INT8}, {2, UCG_TYPE_INT16}, {4, UCG_TYPE_INT32}, {8, UCG_TYPE_INT64}}}};
}
constexpr Family unsigned_with(uint16_t ops) {
  return {
      ops,
      {{{1, UCG_TYPE_UINT8}, {2, UCG_TYPE_UINT16}, {4, UCG_TYPE_UINT32}, {8, UCG_TYPE_UINT64}}}};
}
constexpr Family signed_integer = signed_with(arithmetic | logical | bitwise);
constexpr Family unsigned_integer = unsigned_with(arithmetic | logical | bitwise);
constexpr Family fortran_integer = signed_with(arithmetic | bitwise);
constexpr Family real_number = {arithmetic, {{{4, UCG_TYPE_FLOAT}, {8, UCG_TYPE_DOUBLE}}}};
constexpr Family complex_number = {sums,
                                   {{{8, UCG_TYPE_FLOAT_COMPLEX}, {16, UCG_TYPE_DOUBLE_COMPLEX}}}};
// Fortran's 16-byte reals are another format, so these go by name and not by size.
constexpr Family long_double = {arithmetic, {{{sizeof(long double), UCG_TYPE_LONG_DOUBLE}}}};
constexpr Family long_complex = {sums, {{{2 * sizeof(long double), UCG_TYPE_LONG_DOUBLE_COMPLEX}}}};
constexpr Family long_double_and_int = {location,
                                        {{{sizeof(long double) + 4, UCG_TYPE_LONG_DOUBLE_INT32}}}};
constexpr Family integer_and_int = {
    location, {{{6, UCG_TYPE_INT16_INT32}, {8, UCG_TYPE_INT32_INT32}, {12, UCG_TYPE_INT64_INT32}}}};
constexpr Family real_and_int = {location,
                                 {{{8, UCG_TYPE_FLOAT_INT32}, {12, UCG_TYPE_DOUBLE_INT32}}}};
constexpr Family two_reals = {location,
                              {{{8, UCG_TYPE_FLOAT_FLOAT}, {16, UCG_TYPE_DOUBLE_DOUBLE}}}};

void classify(Datatype& type, const Family& family) {
  for (const auto& [size, element] : family.members) {
    if (size == 0 || static_cast<MPI_Count>(size) != type.size) continue;
    type.element = element;
    type.ops = family.ops;
  }
}

void add_predefined(const Datatype& type) {
  if (find_predefined(type.handle) != nullptr) return;
  size_t slot = slot_of(type.handle, predefined_bits);
  while ((*predefined_types)[slot].handle != MPI_Datatype{})
    slot = (slot + 1) % predefined_types->size();
  (*predefined_types)[slot] = type;
}

// A library may have been built without Fortran or C++.
bool exists(MPI_Datatype handle) {
  return handle != MPI_Datatype{} && (abi == Abi::openmpi || runtime::adapter().accepts(handle));
}

void add_family(const Family& family, std::initializer_list<MPI_Datatype> handles) {
  for (MPI_Datatype handle : handles) {
    if (!exists(handle)) continue;
    Datatype type = measure(handle);
    classify(type, family);
    type.is_fortran_logical = handle == MPI_LOGICAL && type.element != UCG_TYPE_OPAQUE;
    add_predefined(type);
  }
}

// MPI_Type_create_f90_real and its kin give predefined types that have no name.
void classify_unnamed(Datatype& type) {
  const int combiner = combiner_of(type.handle);
  if (combiner == MPI_COMBINER_F90_INTEGER) classify(type, fortran_integer);
  if (combiner == MPI_COMBINER_F90_REAL) classify(type, real_number);
  if (combiner == MPI_COMBINER_F90_COMPLEX) classify(type, complex_number);
}

// MPI_LOGICAL1 and its kin, and the half-precision types, which only some releases of an ABI have.
void classify_named(Datatype& type) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  check(PMPI_Type_get_name(type.handle, name.data(), &length));
  std::string_view text = name.data();
#ifdef UCG_ABI_MPICH
  if (type.handle == MPI_Datatype{0x4c000246}) text = "MPIX_C_FLOAT16";  // nameless in MPICH 4.0
#endif
  if (text == "MPIX_C_FLOAT16" || text.ends_with("_SHORT_FLOAT") || text == "MPI_REAL2")
    classify(type, {arithmetic, {{{2, UCG_TYPE_FLOAT16}}}});
  if (text == "MPIX_BFLOAT16" || text == "MPIX_C_BF16")
    classify(type, {arithmetic, {{{2, UCG_TYPE_BFLOAT16}}}});
  if (!text.starts_with("MPI_LOGICAL")) return;
  classify(type, unsigned_with(0));
  type.is_fortran_logical = type.element != UCG_TYPE_OPAQUE;
}

Datatype describe(MPI_Datatype handle) {
  Datatype type = measure(handle, true);
  if (type.derived) return type;
  classify_unnamed(type);
  classify_named(type);
  return type;
}

// Every other type carries its description as an attribute, which dies with it. So a handle that
// is used again for another type finds none.
int keyval = MPI_KEYVAL_INVALID;
std::mutex describing;

// Spares a warm call the host's look-up, unless another thread might free what it finds here.
constexpr int memo_bits = 7;
std::array<std::atomic<const Datatype*>, 1U << memo_bits> memos{};

int forget(MPI_Datatype handle, int /*keyval*/, void* description, void* /*unused*/) {
  memos[slot_of(handle, memo_bits)].store(nullptr, std::memory_order_relaxed);
  const std::unique_ptr<Datatype> owned(static_cast<Datatype*>(description));
  return MPI_SUCCESS;
}

const Datatype* attached_to(MPI_Datatype handle) {
  const Datatype* type = nullptr;
  int found = 0;
  check(PMPI_Type_get_attr(handle, keyval, static_cast<void*>(&type), &found));
  return found ? type : nullptr;
}

}  // namespace

void learn_datatypes() {
  for (std::atomic<const Datatype*>& memo : memos) memo = nullptr;
  check(PMPI_Type_create_keyval(never_copy, forget, &keyval, nullptr));
  add_family(real_number, {MPI_DOUBLE, MPI_FLOAT, MPI_REAL, MPI_DOUBLE_PRECISION});
  add_family(signed_integer, {MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_SHORT, MPI_SIGNED_CHAR,
                              MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T});
  add_family(unsigned_integer,
             {MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UNSIGNED_SHORT,
              MPI_UNSIGNED_CHAR, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T});
  add_family(unsigned_with(bitwise), {MPI_BYTE});
  add_family(std::is_signed_v<char> ? signed_integer : unsigned_integer, {MPI_CHAR});
  add_family(fortran_integer, {MPI_INTEGER, MPI_AINT, MPI_OFFSET, MPI_COUNT});
  add_family(unsigned_with(logical), {MPI_C_BOOL, MPI_CXX_BOOL});
  add_family(unsigned_with(0), {MPI_LOGICAL});
  add_family(complex_number, {MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
                              MPI_CXX_DOUBLE_COMPLEX, MPI_COMPLEX, MPI_DOUBLE_COMPLEX});
  add_family(long_double, {MPI_LONG_DOUBLE});
  add_family(long_complex, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX});
  add_family(integer_and_int, {MPI_2INT, MPI_SHORT_INT, MPI_LONG_INT, MPI_2INTEGER});
  add_family(real_and_int, {MPI_FLOAT_INT, MPI_DOUBLE_INT});
  add_family(long_double_and_int, {MPI_LONG_DOUBLE_INT});
  add_family(two_reals, {MPI_2REAL, MPI_2DOUBLE_PRECISION});
  add_family({}, {MPI_PACKED, MPI_WCHAR, MPI_CHARACTER});
  add_family(fortran_integer, {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8});
  add_family(real_number, {MPI_REAL4, MPI_REAL8});
  add_family(complex_number, {MPI_COMPLEX8, MPI_COMPLEX16});
  // Some hosts take it with a count of 0, and then this rank must not leave the others.
  add_predefined({.handle = MPI_DATATYPE_NULL, .dense = true});
}

void flatten_if_it_pays(const Datatype& type, size_t bytes) {
  constexpr unsigned most_uses = 2;  // as both sides of one call
  constexpr size_t most_staged = 4 << 20U;
  DeferredFlattening* deferred = type.deferred.get();
  if (deferred == nullptr || deferred->flat != nullptr) return;
  if (++deferred->uses <= most_uses && bytes <= most_staged) return;
  std::shared_ptr<ucg_datatype> flat = measure(type.handle).flat;
  const auto guard = runtime::lock(describing);
  if (deferred->owner) return;
  deferred->owner = std::move(flat);
  deferred->flat = deferred->owner.get();
}

const Datatype* find_other_datatype(MPI_Datatype handle) {
  std::atomic<const Datatype*>& memo = memos[slot_of(handle, memo_bits)];
  if (const Datatype* type = memo.load(std::memory_order_relaxed);
      type != nullptr && !runtime::has_threads() && type->handle == handle)
    return type;
  if (handle == MPI_Datatype{} || !runtime::adapter().accepts(handle)) return nullptr;
  if (const Datatype* type = attached_to(handle)) {
    memo.store(type, std::memory_order_relaxed);
    return type;
  }

  auto fresh = std::make_unique<Datatype>(describe(handle));
  const auto guard = runtime::lock(describing);
  if (const Datatype* type = attached_to(handle)) return type;
  check(PMPI_Type_set_attr(handle, keyval, fresh.get()));
  return fresh.release();
}

}  // namespace ucg::mpi
