#include "mpi/preload/requests.hpp"

#include <array>
#include <atomic>
#include <unordered_map>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/no_destructor.hpp"
#include "mpi/core/operation.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/preload/interpose.hpp"

namespace ucg::mpi {
namespace {

// By their requests. It is kept only where a wait is to sleep.
class Operations {
 public:
  void add(MPI_Request request, Operation& operation) {
    if (!runtime::settings().sleeps) return;
    const auto guard = runtime::lock(mutex_);
    operations_[request] = &operation;
  }
  void remove(MPI_Request request) {
    if (!runtime::settings().sleeps) return;
    const auto guard = runtime::lock(mutex_);
    operations_.erase(request);
  }
  const Operation* find(MPI_Request request) {
    const auto guard = runtime::lock(mutex_);
    const auto found = operations_.find(request);
    return found != operations_.end() ? found->second : nullptr;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<MPI_Request, Operation*> operations_;
};

NoDestructor<Operations> awaitable;

// A non-blocking call is a generalized request, which owns the operation.

int report_status(void* operation, MPI_Status* status) {
  PMPI_Status_set_cancelled(status, 0);
  PMPI_Status_set_elements(status, MPI_BYTE, 0);
  status->MPI_SOURCE = MPI_ANY_SOURCE;
  status->MPI_TAG = MPI_ANY_TAG;
  return static_cast<Operation*>(operation)->result();
}

int recycle(void* operation) {
  const Operation::Ptr owned(static_cast<Operation*>(operation));
  awaitable->remove(owned->request());
  return MPI_SUCCESS;
}

int refuse_to_cancel(void* /*operation*/, int /*complete*/) { return MPI_ERR_REQUEST; }

// The host knows of no communicator for these requests, so we call its error handler ourselves.
void complete(Operation& operation) {
  raise(operation.comm().handle(), operation.result());
  PMPI_Grequest_complete(operation.request());
}

int post_nonblocking(Operation::Ptr operation, MPI_Request* handle) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(PMPI_Grequest_start(report_status, recycle, refuse_to_cancel, operation.get(), &request));
  Operation& posted = *operation.release();
  guarded([&] { awaitable->add(request, posted); });
  const int code = posted.post(request, complete);
  if (code == MPI_SUCCESS) {
    *handle = request;
  } else {
    PMPI_Grequest_complete(request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return code;
}

// A generalized request cannot restart. So a persistent call is a persistent receive, and to
// complete it this process sends itself an empty message.
class Proxies {
 public:
  int post(Operation::Ptr operation, MPI_Request* handle) {
    MPI_Request request = MPI_REQUEST_NULL;
    const int tag = take_tag();
    check(
        PMPI_Recv_init(&room_, room_bytes, MPI_BYTE, 0, tag, runtime::adapter().self(), &request));
    guarded([&] { awaitable->add(request, *operation); });
    const int code = operation->post(request, [](Operation& done) {
      instance().signal(done.request(), raise(done.comm().handle(), done.result()));
    });
    {
      const auto guard = runtime::lock(mutex_);
      proxies_.emplace(request, Proxy{std::move(operation), tag});
      in_use_ = true;
    }
    if (code == MPI_SUCCESS) {
      *handle = request;
    } else {
      remove(request);
      PMPI_Request_free(&request);
    }
    return code;
  }

  // After the host has started `request`, which need not be one of ours.
  int start(MPI_Request request) {
    Operation* operation = find(request).first;
    const int code = operation != nullptr ? operation->start() : MPI_SUCCESS;
    if (code != MPI_SUCCESS) signal(request, raise(operation->comm().handle(), code));
    return code;
  }

  // Gives up the operation of `request`, if it is one of ours.
  Operation::Ptr remove(MPI_Request request) {
    const Operation* operation = find(request).first;
    if (operation == nullptr) return nullptr;
    // Or its receive would stay posted, and take the signal of the next request with this tag.
    for (unsigned round = 0; operation->is_running(); ++round) runtime::wait_a_little(round);
    awaitable->remove(request);
    const auto guard = runtime::lock(mutex_);
    auto node = proxies_.extract(request);
    if (!node) return nullptr;
    guarded([&] { free_tags_.push_back(node.mapped().tag); });
    return std::move(node.mapped().operation);
  }

  static Proxies& instance() {
    static NoDestructor<Proxies> proxies;
    return *proxies;
  }

 private:
  // Intel MPI overlooks a message that is too long for a receive of no bytes. Open MPI 5 overlooks
  // one for any other receive that has been started before.
  static constexpr int room_bytes = abi == Abi::openmpi ? 0 : 1;

  struct Proxy {
    Operation::Ptr operation;
    int tag;
  };

  std::pair<Operation*, int> find(MPI_Request request) {
    if (!in_use_.load(std::memory_order_relaxed)) return {};
    const auto guard = runtime::lock(mutex_);
    const auto found = proxies_.find(request);
    if (found == proxies_.end()) return {};
    return {found->second.operation.get(), found->second.tag};
  }

  // A byte too many is the only way to make the user's wait fail.
  void signal(MPI_Request request, int result) {
    static const std::array<char, 2> excess{};
    const auto [operation, tag] = find(request);
    if (operation == nullptr) return;
    MPI_Request send = MPI_REQUEST_NULL;
    PMPI_Isend(excess.data(), result == MPI_SUCCESS ? 0 : room_bytes + 1, MPI_BYTE, 0, tag,
               runtime::adapter().self(), &send);
    PMPI_Request_free(&send);
  }

  int take_tag() {
    const auto guard = runtime::lock(mutex_);
    if (free_tags_.empty()) return next_tag_++;
    const int tag = free_tags_.back();
    free_tags_.pop_back();
    return tag;
  }

  std::mutex mutex_;
  std::atomic<bool> in_use_ = false;
  std::unordered_map<MPI_Request, Proxy> proxies_;
  std::vector<int> free_tags_;
  int next_tag_ = 0;
  char room_ = 0;
};

// Without a hook, nothing but the progress thread moves a call while the host waits in a call of
// its own, such as MPI_Comm_dup. Null if that will do. All ranks find the same.
const char* reason_for_host(const Communicator& comm, const MpiCall& call) {
  if (host::has_progress_hook()) return nullptr;
  runtime::context();
  const bool reduces = shape_of(call.collective).reduces;
  if (reduces && runtime::settings().is_reproducible) return nullptr;
  if (!runtime::settings().has_progress_thread)
    return "this MPI has no progress hook, and UCX_BUILTIN_PROGRESS=caller";
  if (comm.is_inter()) return "this MPI has no progress hook, which an intercommunicator needs";
  if (comm.needs_set_up()) return "this MPI has no progress hook, which this group's set-up needs";
  if (reduces && is_reduction_op(call.op) && predefined_op(call.op) == UCG_OP_USER)
    return "this MPI has no progress hook, which a user's op needs";
  return nullptr;
}

}  // namespace

void sleep_through_collectives(int count, const MPI_Request* requests) {
  if (!runtime::has_unfinished() || !runtime::settings().sleeps || requests == nullptr) return;
  for (int index = 0; index < count; ++index)
    if (const Operation* operation = awaitable->find(requests[index])) operation->wait();
}

int post(Communicator& comm, const MpiCall& call, Form form, MPI_Request* request) noexcept {
  if (request == nullptr) return to_host;
  const char* reason = nullptr;
  if (const int code = guarded([&] { reason = reason_for_host(comm, call); })) return code;
  if (reason != nullptr) return Operation::hand_over(comm, call, reason);
  Operation::Ptr operation;
  int code = Operation::prepare(comm, call, form, operation);
  if (code != MPI_SUCCESS) return code;
  const int failure = guarded([&] {
    code = form == Form::persistent ? Proxies::instance().post(std::move(operation), request)
                                    : post_nonblocking(std::move(operation), request);
  });
  return failure != MPI_SUCCESS ? failure : code;
}

}  // namespace ucg::mpi

using ucg::mpi::Proxies;

UCG_INTERPOSE(Start)(MPI_Request* request) {
  const int code = PMPI_Start(request);
  return code == MPI_SUCCESS ? Proxies::instance().start(*request) : code;
}

UCG_INTERPOSE(Startall)(int count, MPI_Request* requests) {
  if (const int refused = PMPI_Startall(count, requests)) return refused;
  int code = MPI_SUCCESS;
  for (int index = 0; index < count; ++index)
    if (const int failure = Proxies::instance().start(requests[index])) code = failure;
  return code;
}

UCG_INTERPOSE(Request_free)(MPI_Request* request) {
  if (request != nullptr) Proxies::instance().remove(*request);
  return PMPI_Request_free(request);
}
