#include "mpi/preload/communicators.hpp"

#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi::communicators {
namespace {

using Attribute = std::shared_ptr<Communicator>;

int keyval = MPI_KEYVAL_INVALID;
thread_local CommFreeGuard* innermost = nullptr;

int forget(MPI_Comm handle, int /*keyval*/, void* attribute, void* /*unused*/) {
  ++frees;
  const std::unique_ptr<Attribute> owned(static_cast<Attribute*>(attribute));
  if (CommFreeGuard* free_guard = CommFreeGuard::to(handle))
    free_guard->note_attribute_gone();
  else
    (*owned)->forget_handle();
  return MPI_SUCCESS;
}

bool may_look_at(MPI_Comm handle) {
  return keyval != MPI_KEYVAL_INVALID && handle != MPI_COMM_NULL && handle != MPI_Comm{};
}

// Null if there is none.
const Attribute* attribute_of(MPI_Comm handle) {
  Attribute* attribute = nullptr;
  int found = 0;
  check(PMPI_Comm_get_attr(handle, keyval, static_cast<void*>(&attribute), &found));
  return found ? attribute : nullptr;
}

Communicator* attached_to(MPI_Comm handle) {
  if (CommFreeGuard* free_guard = CommFreeGuard::to(handle)) return free_guard->communicator();
  if (const Attribute* attribute = attribute_of(handle)) return attribute->get();
  auto fresh = std::make_unique<Attribute>(std::make_shared<Communicator>(handle));
  check(PMPI_Comm_set_attr(handle, keyval, fresh.get()));
  return fresh.release()->get();
}

}  // namespace

CommFreeGuard::CommFreeGuard(const MPI_Comm* handle)
    : handle_(handle != nullptr ? *handle : MPI_COMM_NULL), outer_(std::exchange(innermost, this)) {
  if (!may_look_at(handle_)) return;
  guarded([this] {
    if (const Attribute* attribute = attribute_of(handle_)) comm_ = *attribute;
  });
  attached_ = comm_ != nullptr;
}

CommFreeGuard::~CommFreeGuard() {
  innermost = outer_;
  if (!comm_ || attached_) return;
  ++frees;
  comm_->forget_handle();
}

Communicator* CommFreeGuard::communicator() {
  if (!comm_) comm_ = std::make_shared<Communicator>(handle_);
  return comm_.get();
}

CommFreeGuard* CommFreeGuard::to(MPI_Comm handle) {
  CommFreeGuard* each = innermost;
  while (each != nullptr && each->handle_ != handle) each = each->outer_;
  return each;
}

void open() { check(PMPI_Comm_create_keyval(never_copy, forget, &keyval, nullptr)); }

void close() {
  ++frees;
  PMPI_Comm_free_keyval(&keyval);
}

Communicator* look_up(MPI_Comm handle) noexcept {
  if (!may_look_at(handle)) return nullptr;
  Memo memo = {handle, frees.load(std::memory_order_relaxed), nullptr};
  const int code = guarded([&] { memo.comm = attached_to(handle); });
  // Going to the host alone would hang the others.
  if (code == MPI_ERR_NO_MEM) runtime::abort_job();
  if (code == MPI_SUCCESS) memos()[slot_of(handle, memo_bits)] = memo;
  return memo.comm;
}

}  // namespace ucg::mpi::communicators
