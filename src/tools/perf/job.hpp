// The ranks of the job. These calls go to the host MPI, which ends the job on an error.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>

#include "mpi/abi/mpi.hpp"
#include "util/printable.hpp"

namespace ucg::perf {

// A launcher drops the output that it has not yet read.
[[noreturn]] inline void abort_job() {
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::abort();
}

class Job {
 public:
  Job() {
    PMPI_Init(nullptr, nullptr);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    PMPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  ~Job() {
    // Over TCP, MPICH 4.0 often hangs in MPI_Finalize unless the ranks arrive there quiet.
    if (mpi::library_version().starts_with("MPICH Version:\t4.0")) {
      PMPI_Barrier(MPI_COMM_WORLD);
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    PMPI_Finalize();
  }

  int rank() const { return rank_; }
  int size() const { return size_; }

  // A failure may be this rank's alone, so it ends the job. Rank 0 gets the first word.
  void abort(const char* tool, const std::exception& error) const {
    if (rank_ != 0) std::this_thread::sleep_for(std::chrono::seconds(2));
    std::fprintf(stderr, "%s: %s\n", tool, printable_lines(error.what()).c_str());
    abort_job();
  }

 private:
  int rank_ = 0;
  int size_ = 0;
};

inline double over_ranks(MPI_Op op, double mine) {
  double all = 0;
  PMPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return all;
}

inline bool on_all_ranks(bool holds) { return over_ranks(MPI_MIN, holds ? 1 : 0) > 0; }

// Owns a communicator, which a call such as MPI_Comm_dup stores through `put`.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() {
    if (handle_ != MPI_COMM_NULL) PMPI_Comm_free(&handle_);
  }

  MPI_Comm* put() { return &handle_; }
  MPI_Comm get() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace ucg::perf
