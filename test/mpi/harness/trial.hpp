// One call with its buffers, checked against a reference that uses no MPI.
#pragma once

#include "call.hpp"

class Trial {
 public:
  // A persistent call is initialised here, after `prepare` has seen the buffers.
  Trial(MPI_Comm comm, Call call, const std::function<void(const Trial&)>& prepare = {});
  ~Trial();

  // The steps of a round, which may be repeated.
  void fill();  // with fresh data
  void post();  // a blocking call runs to its end
  void wait();
  void verify();  // the results, the inputs and the guards

  void start() { fill(), post(); }
  void finish() { wait(), verify(); }

  bool has_failed() const { return has_failed_; }
  MPI_Request& request() { return request_; }
  const Buffer& send() const { return send_; }
  const Buffer& receive() const { return receive_; }
  MPI_Op op() const { return op_.handle(); }
  void free_datatypes_and_op();

 private:
  enum class Side { send, receive };

  int count(int from, int to) const;
  std::vector<int> counts(Side side) const;
  Buffer make_buffer(Side side) const;
  Values input(int from, int to) const;
  Values reduction() const;
  void compare(const Buffer& buffer, int block, const Values& expected,
               std::string_view what) const;
  void take(int code);
  void verify_result() const;
  void announce_late_arrival();

  MPI_Comm comm_;
  Call call_;
  const Traits& traits_;
  const Element& element_;
  int rank_, size_;
  bool in_place_;  // on this rank
  Operation op_;
  Buffer send_, receive_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  int round_ = 0;
  bool has_failed_ = false;  // in this round

  // Barrier: when the late rank arrived, and when this one left.
  std::int64_t arrival_ = 0, departure_ = 0;
  std::vector<MPI_Request> announcements_;
};

// Runs and verifies the call, with fresh data in each round.
void check(MPI_Comm comm, const Call& call, int rounds = 1);
