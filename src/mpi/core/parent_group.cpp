#include "mpi/core/parent_group.hpp"

#include "mpi/core/communicator.hpp"
#include "mpi/core/device.hpp"
#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {

ParentGroup::ParentGroup(MPI_Comm comm) : comm_(std::make_shared<Communicator>(comm)) {
  comm_->join(Form::blocking);
  comm_->wait_for_set_up();
  // A peer may still need this process to finish its own set-up.
  may_have_devices_ = runtime::barrier(comm, device::is_possible());
  if (may_have_devices_) device::expect_in_job();
  check(PMPI_Comm_group(comm, &members_));
}

ParentGroup::~ParentGroup() {
  if (runtime::may_call_host()) PMPI_Group_free(&members_);
}

ucg_group_h ParentGroup::group() const { return comm_->group(); }

}  // namespace ucg::mpi
