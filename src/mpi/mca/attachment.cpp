#include "mpi/mca/attachment.hpp"

#include <mutex>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"
#include "mpi/mca/pml_allgather.hpp"

using namespace ucg::mpi;

namespace {

class McaRoute final : public Route {
 public:
  std::unique_ptr<Exchange> exchange(MPI_Comm comm) override {
    // A set-up that nothing has waited for must end before MPI_Finalize's fence lets peers leave.
    static std::once_flag once;
    std::call_once(once, runtime::at_finalize<runtime::drain>);
    return std::make_unique<PmlAllgather>(comm);
  }

  bool has_threads() const override {
    int level = MPI_THREAD_SINGLE;
    check(PMPI_Query_thread(&level));
    return level == MPI_THREAD_MULTIPLE;
  }

  // MPI_Bcast, for one, returns at a count of 0, but not at five items of an empty type.
  bool skips_empty_calls() const override { return true; }

  void hold_type(MPI_Datatype type) override { ucg_mca_retain(type); }
  void hold_op(MPI_Op op) override { ucg_mca_retain(op); }
  void release_type(MPI_Datatype type) noexcept override { ucg_mca_release(type); }
  void release_op(MPI_Op op) noexcept override { ucg_mca_release(op); }
};

constinit McaRoute route;

}  // namespace

Communicator* ucg_mca_attachment::make_communicator() noexcept {
  guarded([&] {
    auto fresh = std::make_shared<Communicator>(handle);
    fresh->add_hints(hints);
    comm = std::move(fresh);
  });
  return comm.get();
}

void ucg_mca_register() {
  // This comes before the PML makes a UCP worker.
  ucg_claim_settings();
  runtime::take_route(route);
  guarded(register_variables);
}

void ucg_mca_shut_down() { runtime::stop(); }

ucg_mca_attachment_h ucg_mca_attach(MPI_Comm comm) {
  std::unique_ptr<ucg_mca_attachment> attachment;
  guarded([&] { attachment = std::make_unique<ucg_mca_attachment>(comm, read_variables()); });
  return attachment.release();
}

void ucg_mca_detach(ucg_mca_attachment_h attachment) {
  const std::unique_ptr<ucg_mca_attachment> owned(attachment);
}

void ucg_mca_take_hint(ucg_mca_attachment_h attachment, const char* key, const char* value) {
  guarded([&] {
    const std::optional<ucg_collective_t> collective = collective_of_key(key);
    if (!collective || attachment->hints[*collective] == value) return;
    attachment->hints[*collective] = value;
    if (attachment->comm) attachment->comm->add_hints({{*collective, value}});
  });
}
