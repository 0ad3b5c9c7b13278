#include "mpi/direct.hpp"

#include <functional>

#include "mpi/core/blocking.hpp"

namespace ucg::mpi {

Direct::Direct(MPI_Comm comm) : comm_(std::make_shared<Communicator>(comm)) {
  static Adapter standard;
  libucg.load();
  runtime::take_adapter(standard);
  comm_->join(Form::blocking);
  comm_->wait_for_set_up();
  runtime::barrier(comm);
}

int Direct::run(const MpiCall& call) {
  return run_blocking(*comm_, [&] { return std::cref(call); });
}

ucg_group_h Direct::group() const { return comm_->group(); }

void shut_down() {
  runtime::leave_host();
  runtime::stop();
}

}  // namespace ucg::mpi
