// One call in any form, from its arguments to its end. Operations are recycled with their memory,
// so a warm call allocates nothing.
#pragma once

#include <ucg/ucg.h>

#include <atomic>
#include <memory>
#include <vector>

#include "mpi/core/communicator.hpp"
#include "mpi/core/inter_call.hpp"
#include "mpi/core/translation.hpp"

namespace ucg::mpi {

// Functions that return an int give an MPI error code or to_host.
class Operation {
 public:
  struct Recycle {
    void operator()(Operation* operation) const noexcept;
  };
  using Ptr = std::unique_ptr<Operation, Recycle>;

  // Called when a run ends, perhaps inside the call that starts it. It may recycle the operation.
  using Done = void (*)(Operation& operation);

  static int run(Communicator& comm, const MpiCall& call) noexcept;

  // Counts a call for a host that could not progress it.
  static int hand_over(Communicator& comm, const MpiCall& call, const char* why) noexcept;

  // The first half of a non-blocking or persistent call. After it the caller makes its request.
  static int prepare(Communicator& comm, const MpiCall& call, Form form, Ptr& operation) noexcept;

  // The second half: starts a non-blocking call, or makes a persistent one ready to start.
  int post(MPI_Request request, Done done) noexcept;

  // Starts a persistent call.
  int start() noexcept;

  // Waits for a run as UCX_BUILTIN_WAIT says. With stages, it leaves that to the caller.
  void wait() const noexcept {
    if (is_running() && engine_request_ != nullptr) libucg.request_wait(engine_request_);
  }

  MPI_Request request() const { return request_; }
  // For a call that was posted with none.
  void set_request(MPI_Request request) { request_ = request; }
  Communicator& comm() const { return *comm_; }
  bool is_running() const { return running_.load(std::memory_order_acquire); }
  int result() const { return result_; }

 private:
  static Ptr make();
  static int prepare_on(Communicator& comm, const MpiCall& call, Form form,
                        Ptr& operation) noexcept;
  int leave_to_host_if_all_do(Communicator& comm, Form form) const;
  bool set_up_plain(Communicator& comm, const MpiCall& call, Form form);
  void set_up(Communicator& comm, const MpiCall& call, Form form);
  void finish(ucs_status_t status) noexcept;
  void clear() noexcept;
  size_t memory() const { return sizeof(Operation) + translation_.memory() + inter_call_.memory(); }
  // For a call that this rank does not give to the engine, so that it keeps in step with the
  // others. `code` is an error of its own, or to_host on all ranks. Returns it.
  static int skip(Communicator& comm, Form form, int code) noexcept;

  // In operation_stages.cpp.
  static int prepare_stages(Communicator& comm, const MpiCall& call, Form form,
                            Ptr& operation) noexcept;
  int post_stages() noexcept;
  void start_stages() noexcept;
  void go_on(int result) noexcept;

  Translation translation_;
  ucg_collective_params_t params_ = {};
  Form form_ = Form::blocking;
  bool skipped_ = false;    // the engine has no request for it
  bool is_plain_ = false;   // it has no use for `translation_`
  bool owes_post_ = false;  // the other ranks count on it
  std::atomic<bool> running_ = false;
  int result_ = MPI_SUCCESS;
  unsigned generation_ = 0;
  size_t pooled_bytes_ = 0;
  ucg_group_h group_ = nullptr;
  ucg_request_h engine_request_ = nullptr;
  std::shared_ptr<Communicator> comm_;
  MPI_Request request_ = {};
  Done done_ = nullptr;

  InterCall inter_call_;
  std::vector<Ptr> stages_;
  size_t next_stage_ = 0;
  Operation* whole_ = nullptr;  // of a stage
};

}  // namespace ucg::mpi
