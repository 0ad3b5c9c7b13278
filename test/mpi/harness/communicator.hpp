// Communicators, and running a check on many of them under every algorithm.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "call.hpp"

int rank_in(MPI_Comm comm = MPI_COMM_WORLD);
int size_of(MPI_Comm comm = MPI_COMM_WORLD);

class Communicator {
 public:
  static Communicator duplicate(MPI_Comm comm = MPI_COMM_WORLD);
  static Communicator split(int colour, int key = 0);
  // The world's first `ranks` ranks; null on the others.
  static Communicator first(int ranks);

  explicit Communicator(MPI_Comm handle) : handle_(handle) {}
  Communicator(Communicator&& other) noexcept
      : handle_(std::exchange(other.handle_, MPI_COMM_NULL)) {}
  ~Communicator() { free(); }

  operator MPI_Comm() const { return handle_; }
  void free();

 private:
  MPI_Comm handle_;
};

// An MPI_Info that asks for an algorithm.
class Hint {
 public:
  Hint(Collective collective, const std::string& algorithm);
  Hint(const Hint&) = delete;
  Hint& operator=(const Hint&) = delete;
  ~Hint() { MPI_Info_free(&info_); }

  operator MPI_Info() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

// `auto`, and those in the option that is named after the collective.
std::vector<std::string> algorithms_of(Collective collective);

// Calls `body` once with each algorithm chosen for `comm`, and then leaves the choice at `auto`.
void for_each_algorithm(MPI_Comm comm, Collective collective, const std::function<void()>& body);

// Calls `body` on the members of communicators of 1, 2, 3, 5 and all ranks.
void for_each_size(const std::function<void(MPI_Comm)>& body);

// Both of these together.
void everywhere(Collective collective, const std::function<void(MPI_Comm)>& body);

// Checks the call everywhere and with every root. Small calls are repeated with fresh data.
void sweep(Call call);
