#include "mpi/core/operation.hpp"

#include <utility>
#include <vector>

#include "mpi/core/device.hpp"
#include "mpi/core/device_calls.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/no_destructor.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {
namespace {

struct Pool {
  static constexpr size_t most_bytes = 32 << 20;

  std::mutex mutex;
  std::vector<std::unique_ptr<Operation>> idle;
  size_t bytes = 0;
};

NoDestructor<Pool> pool;

static_assert(static_cast<int>(Form::nonblocking) == UCG_FORM_NON_BLOCKING &&
              static_cast<int>(Form::persistent) == UCG_FORM_PERSISTENT);

}  // namespace

int Operation::skip(Communicator& comm, Form form, int code) noexcept {
  ucs_status_t reason = UCS_ERR_INVALID_PARAM;
  for (const ucs_status_t status : {UCS_ERR_NO_MEMORY, UCS_ERR_MESSAGE_TRUNCATED})
    if (code == to_mpi(status)) reason = status;
  if (guarded([&] { comm.join(form); }) != MPI_SUCCESS) runtime::abort_job();
  libucg.collective_skip(comm.group(), static_cast<ucg_form_t>(form),
                         code == to_host ? UCS_OK : reason);
  if (form != Form::blocking) host::drive_engine();
  return code;
}

Operation::Ptr Operation::make() {
  runtime::context();  // Reading a call needs the predefined types.
  const auto guard = runtime::lock(pool->mutex);
  if (pool->idle.empty()) return Ptr(std::make_unique<Operation>().release());
  Ptr operation(pool->idle.back().release());
  pool->idle.pop_back();
  pool->bytes -= operation->pooled_bytes_;
  return operation;
}

void Operation::Recycle::operator()(Operation* operation) const noexcept {
  std::unique_ptr<Operation> owned(operation);
  if (!owned->is_plain_ || owned->pooled_bytes_ == 0) owned->pooled_bytes_ = owned->memory();
  owned->clear();
  const size_t bytes = owned->pooled_bytes_;
  const auto guard = runtime::lock(pool->mutex);
  if (pool->bytes + bytes > Pool::most_bytes) return;
  guarded([&] {
    pool->idle.push_back(std::move(owned));
    pool->bytes += bytes;
  });
}

void Operation::clear() noexcept {
  if (std::exchange(owes_post_, false)) skip(*comm_, form_, MPI_ERR_NO_MEM);
  if (generation_ == runtime::generation()) {
    // MPI forbids freeing a running collective, but the engine must not outlive our buffers.
    const bool has_begun = engine_request_ != nullptr || !stages_.empty();
    for (unsigned round = 0; has_begun && is_running(); ++round) runtime::wait_a_little(round);
    if (engine_request_ != nullptr) libucg.request_free(engine_request_);
  }
  stages_.clear();
  engine_request_ = nullptr;
  running_.store(false, std::memory_order_relaxed);
  if (!std::exchange(is_plain_, false)) translation_.release();
  comm_.reset();
}

int Operation::run(Communicator& comm, const MpiCall& call) noexcept {
  Ptr operation;
  int code = prepare(comm, call, Form::blocking, operation);
  if (code != MPI_SUCCESS || operation->skipped_) return code;
  code = to_mpi(libucg.collective_run(operation->group_, &operation->params_));
  return code != MPI_SUCCESS ? code : guarded([&] { operation->translation_.after(); });
}

int Operation::hand_over(Communicator& comm, const MpiCall& call, const char* why) noexcept {
  if (comm.is_inter() || call.to_neighbors)
    return runtime::hand_over(name_of(call), comm.size(), 0, why);
  guarded([&] {
    const Ptr operation = make();
    if (operation->translation_.read(call, comm) == Translation::Verdict::hosts) return;
    runtime::hand_over(name_of(call), comm.size(), operation->translation_.bytes(), why);
  });
  return to_host;
}

int Operation::prepare(Communicator& comm, const MpiCall& call, Form form,
                       Ptr& operation) noexcept {
  if (comm.is_inter()) return prepare_stages(comm, call, form, operation);
  if (!call.to_neighbors) return prepare_on(comm, call, form, operation);
  // Ranks could agree on where their buffers are only by waiting for more than their neighbours.
  if (comm.may_have_devices())
    return runtime::hand_over(name_of(call), comm.size(), 0, "neighbours may have device buffers");
  if (guarded([&] { comm.join_neighbors(form); }) != MPI_SUCCESS) runtime::abort_job();
  Communicator* neighborhood = comm.neighborhood();
  return neighborhood != nullptr ? prepare_on(*neighborhood, call, form, operation) : to_host;
}

int Operation::prepare_on(Communicator& comm, const MpiCall& call, Form form,
                          Ptr& operation) noexcept {
  using enum Translation::Verdict;
  auto verdict = ours;
  std::optional<int> result_elsewhere;
  const int code = guarded([&] {
    operation = make();
    if (form != Form::blocking && operation->set_up_plain(comm, call, form)) return;
    verdict = operation->translation_.read(call, comm);
    operation->skipped_ =
        operation->translation_.is_empty_everywhere() && runtime::adapter().skips_empty_calls();
    if (verdict == ours && form == Form::blocking && comm.may_have_devices() &&
        !operation->skipped_)
      result_elsewhere = route_device_call(call, comm, operation->translation_);
    if (verdict == ours && !result_elsewhere) operation->set_up(comm, call, form);
  });
  if (code != MPI_SUCCESS) return skip(comm, form, code);
  if (result_elsewhere) {
    operation->skipped_ = true;
    return *result_elsewhere;
  }
  if (verdict == hosts_if_all) return operation->leave_to_host_if_all_do(comm, form);
  if (verdict == hosts) return operation->skipped_ ? to_host : skip(comm, form, to_host);
  return MPI_SUCCESS;
}

// A barrier succeeds only if all ranks make it. A call that must not wait cannot find that out.
int Operation::leave_to_host_if_all_do(Communicator& comm, Form form) const {
  if (form != Form::blocking || guarded([&] { comm.join(form); }) != MPI_SUCCESS) {
    translation_.complain_of_own_block();
    return skip(comm, form, MPI_ERR_TRUNCATE);
  }
  const ucg_collective_params_t barrier{.collective = UCG_BARRIER};
  const int code = to_mpi(libucg.collective_run(comm.group(), &barrier));
  if (code == MPI_SUCCESS || code == to_host) return to_host;
  translation_.complain_of_own_block();
  return MPI_ERR_TRUNCATE;
}

// Returns false unless the call needs no Translation.
bool Operation::set_up_plain(Communicator& comm, const MpiCall& call, Form form) {
  if (!shape_of(call.collective).is_regular() || call.to_neighbors || comm.group() == nullptr ||
      !has_valid_root(call, comm.size()) || !device::is_ruled_out())
    return false;
  const Role role = role_in(call.collective, call, comm.rank());
  outline(call, role, params_);
  if (!describe_plain(call, role, params_)) return false;
  form_ = form;
  result_ = MPI_SUCCESS;
  comm_ = comm.shared_from_this();
  group_ = comm.group();
  skipped_ = false;
  is_plain_ = owes_post_ = true;
  return true;
}

void Operation::set_up(Communicator& comm, const MpiCall& call, Form form) {
  form_ = form;
  result_ = MPI_SUCCESS;
  if (form != Form::blocking) comm_ = comm.shared_from_this();
  if (skipped_) return;
  comm.join(form);
  group_ = comm.group();
  params_ = translation_.bind(call, comm);
  if (form != Form::blocking) translation_.hold();
  if (form != Form::persistent) translation_.before();
  owes_post_ = form != Form::blocking;
}

int Operation::post(MPI_Request request, Done done) noexcept {
  owes_post_ = false;
  request_ = request;
  done_ = done;
  generation_ = runtime::generation();
  if (skipped_) {
    const int code = post_stages();
    return code != MPI_SUCCESS || form_ == Form::persistent ? code : start();
  }
  params_.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_DONE;
  params_.done = [](ucs_status_t status, void* arg) {
    static_cast<Operation*>(arg)->finish(status);
  };
  params_.done_arg = this;
  const bool starts = form_ == Form::nonblocking;
  running_.store(starts, std::memory_order_relaxed);
  const auto make_request = starts ? libucg.collective_start : libucg.collective_init;
  const ucs_status_t status = make_request(group_, &params_, &engine_request_);
  host::drive_engine();  // Even after a refusal, the group's set-up may be running.
  return to_mpi(status);
}

int Operation::start() noexcept {
  if (is_running()) return MPI_ERR_REQUEST;
  if (skipped_) {
    start_stages();
    return MPI_SUCCESS;
  }
  int code = is_plain_ ? MPI_SUCCESS : guarded([&] { translation_.before(); });
  if (code != MPI_SUCCESS) return code;
  running_.store(true, std::memory_order_relaxed);
  code = to_mpi(libucg.request_start(engine_request_));
  if (code != MPI_SUCCESS) running_.store(false, std::memory_order_relaxed);
  host::drive_engine();
  return code;
}

void Operation::finish(ucs_status_t status) noexcept {
  if (status == UCS_OK)
    result_ = is_plain_ ? MPI_SUCCESS : guarded([&] { translation_.after(); });
  else
    result_ = status == UCG_ERR_HOST ? MPI_ERR_UNSUPPORTED_OPERATION : to_mpi(status);
  running_.store(false, std::memory_order_release);
  done_(*this);
}

}  // namespace ucg::mpi
