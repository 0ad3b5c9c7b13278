// The part of an Operation that runs a call on an intercommunicator, with another for each stage.
#include "mpi/core/error.hpp"
#include "mpi/core/operation.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {

int Operation::prepare_stages(Communicator& comm, const MpiCall& call, Form form,
                              Ptr& operation) noexcept {
  const char* reason = nullptr;
  std::span<const InterCall::Stage> stages;
  int code = guarded([&] {
    operation = make();
    Bridge* bridge = comm.bridge();
    reason = InterCall::reason_for_host(call);
    if (bridge == nullptr) reason = "an intercommunicator beyond MPI_COMM_WORLD";
    if (comm.may_have_devices()) reason = "an intercommunicator may have device buffers";
    if (reason != nullptr) return;
    stages = operation->inter_call_.plan(*bridge, call);
    operation->stages_.reserve(stages.size());
  });
  if (code == MPI_ERR_NO_MEM) runtime::abort_job();  // The others would wait for ever.
  if (code != MPI_SUCCESS) return code;
  if (reason != nullptr) return runtime::hand_over(name_of(call), comm.size(), 0, reason);

  // Later stages begin in no common order, which only persistent requests may.
  const Form stage_form = form == Form::blocking ? form : Form::persistent;
  for (const auto& [group, stage] : stages) {
    if (code != MPI_SUCCESS)
      skip(*group, stage_form, code);
    else if (form == Form::blocking)
      code = run(*group, stage);
    else
      code = prepare_on(*group, stage, stage_form, operation->stages_.emplace_back());
  }
  operation->skipped_ = true;
  operation->form_ = form;
  operation->result_ = MPI_SUCCESS;
  if (form != Form::blocking) operation->comm_ = comm.shared_from_this();
  return code;
}

int Operation::post_stages() noexcept {
  int code = MPI_SUCCESS;
  for (const Ptr& stage : stages_) {
    stage->whole_ = this;
    const int posted =
        stage->post(request_, [](Operation& ended) { ended.whole_->go_on(ended.result_); });
    if (code == MPI_SUCCESS) code = posted;
  }
  return code;
}

void Operation::start_stages() noexcept {
  running_.store(true, std::memory_order_relaxed);
  next_stage_ = 0;
  go_on(result_);
}

void Operation::go_on(int result) noexcept {
  if (result == MPI_SUCCESS && next_stage_ < stages_.size()) {
    result = stages_[next_stage_++]->start();
    if (result == MPI_SUCCESS) return;
  }
  // Freeing the stages tells those who wait for them. So a persistent call fails for good.
  if (result != MPI_SUCCESS) stages_.clear();
  result_ = result;
  running_.store(false, std::memory_order_release);
  done_(*this);
}

}  // namespace ucg::mpi
