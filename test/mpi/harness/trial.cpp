#include "trial.hpp"

#include <chrono>
#include <thread>

#include "communicator.hpp"
#include "scenario.hpp"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace {

// One clock for all ranks, since they share a kernel.
std::int64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

bool is_per_rank(Traits::Blocks blocks) {
  return blocks == Traits::each_rank || blocks == Traits::each_rank_at_root;
}

}  // namespace

Trial::Trial(MPI_Comm comm, Call call, const std::function<void(const Trial&)>& prepare)
    : comm_(comm),
      call_(std::move(call)),
      traits_(traits_of(call_.collective)),
      element_(element_of(call_.element)),
      rank_(rank_in(comm)),
      size_(size_of(comm)),
      in_place_(call_.in_place && traits_.send != Traits::none &&
                (!traits_.rooted || rank_ == call_.root)),
      op_(call_.op, call_.user_op),
      send_(make_buffer(Side::send)),
      receive_(make_buffer(Side::receive)) {
  if (prepare) prepare(*this);
  if (call_.form == Form::persistent)
    EXPECT(::post(call_, comm_, send_, receive_, op_.handle(), in_place_, &request_) ==
           MPI_SUCCESS);
}

Trial::~Trial() {
  if (call_.form == Form::persistent && request_ != MPI_REQUEST_NULL) MPI_Request_free(&request_);
}

int Trial::count(int from, int to) const {
  if (!traits_.counts_vary || !call_.counts) return call_.count;
  if (traits_.reduces) return call_.counts(to, to);
  if (!is_per_rank(traits_.send)) return call_.counts(from, from);
  // In place, a block is replaced by one of the same length.
  if (call_.in_place && !traits_.rooted && from > to) std::swap(from, to);
  return call_.counts(from, to);
}

std::vector<int> Trial::counts(Side side) const {
  const bool scatters = traits_.send == Traits::each_rank_at_root;
  if (in_place_ && side == (scatters ? Side::receive : Side::send)) return {};
  if (in_place_ && traits_.reduces) side = Side::send;

  const Traits::Blocks blocks = side == Side::send ? traits_.send : traits_.receive;
  const bool root_only = blocks == Traits::one_at_root || blocks == Traits::each_rank_at_root;
  if (blocks == Traits::none || (root_only && rank_ != call_.root)) return {};
  // Open MPI's own checks refuse an Alltoallv whose block to itself has two lengths.
  const auto room = [this](int from) {
    const int sent = count(from, rank_);
    return sent > 0 && (from != rank_ || traits_.rooted) ? sent + call_.slack : sent;
  };
  if (!is_per_rank(blocks))
    return {side == Side::send ? count(rank_, call_.root) : room(call_.root)};

  std::vector<int> all(size_);
  for (int peer = 0; peer < size_; ++peer)
    all[peer] = side == Side::send ? count(rank_, peer) : room(peer);
  return all;
}

Buffer Trial::make_buffer(Side side) const {
  const bool sends = side == Side::send;
  Storage storage = sends && !traits_.reduces ? call_.send : call_.receive;
  const bool takes_displacements = traits_.counts_vary && !traits_.reduces &&
                                   is_per_rank(sends ? traits_.send : traits_.receive);
  if (!takes_displacements) storage.arrangement = Arrangement::packed;
  return {element_, storage, counts(side), call_.collective == Collective::alltoallw,
          static_cast<std::byte>(0x90 + 2 * rank_ + static_cast<int>(sends))};
}

// What `from` has for `to`.
Values Trial::input(int from, int to) const {
  const Random random(call_.seed, round_, from, is_per_rank(traits_.send) ? to : 0);
  return element_.draw(random, call_.op, count(from, to));
}

Values Trial::reduction() const {
  int last = size_ - 1;
  if (call_.collective == Collective::scan) last = rank_;
  if (call_.collective == Collective::exscan) last = rank_ - 1;
  Values result = input(last, rank_);
  for (int rank = last - 1; rank >= 0; --rank) element_.fold(call_.op, input(rank, rank_), result);
  return result;
}

void Trial::fill() {
  ++round_;
  has_failed_ = false;
  for (int to = 0; to < send_.blocks(); ++to) send_.write(to, input(rank_, to));
  if (call_.collective == Collective::bcast && rank_ == call_.root)
    receive_.write(0, input(rank_, rank_));
  if (!in_place_) return;
  if (!is_per_rank(traits_.send) && is_per_rank(traits_.receive)) {
    receive_.write(rank_, input(rank_, rank_));
    return;
  }
  for (int to = 0; to < receive_.blocks(); ++to) receive_.write(to, input(rank_, to));
}

void Trial::announce_late_arrival() {
  if (rank_ != call_.root) {
    MPI_Irecv(&arrival_, 1, MPI_INT64_T, call_.root, 0, comm_, &announcements_.emplace_back());
    return;
  }
  std::this_thread::sleep_for(std::chrono::microseconds(200));
  arrival_ = now();
  for (int peer = 0; peer < size_; ++peer)
    if (peer != rank_)
      MPI_Isend(&arrival_, 1, MPI_INT64_T, peer, 0, comm_, &announcements_.emplace_back());
}

void Trial::post() {
  if (call_.collective == Collective::barrier) announce_late_arrival();
  if (call_.form == Form::persistent) {
    take(MPI_Start(&request_));
  } else {
    take(::post(call_, comm_, send_, receive_, op_.handle(), in_place_, &request_));
  }
}

void Trial::take(int code) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(code, &error_class);
  const bool is_of_count =
      error_class == MPI_ERR_TRUNCATE || (error_class == MPI_ERR_ARG && has_option("checked"));
  if (code != MPI_SUCCESS && !(call_.may_fail && is_of_count))
    fail(fmt::format("error {} on rank {} of {}: {}", error_class, rank_, size_, describe(call_)));
  has_failed_ |= code != MPI_SUCCESS;
}

void Trial::wait() {
  if (call_.form != Form::blocking) take(MPI_Wait(&request_, MPI_STATUS_IGNORE));
#if defined(__SANITIZE_THREAD__) && defined(OPEN_MPI)
  // The sanitizer cannot see that MPI_Wait follows the end of a persistent request.
  if (call_.form == Form::persistent) __tsan_acquire(request_);
#endif
  departure_ = now();
  for (MPI_Request& announcement : announcements_) MPI_Wait(&announcement, MPI_STATUS_IGNORE);
  announcements_.clear();
}

void Trial::compare(const Buffer& buffer, int block, const Values& expected,
                    std::string_view what) const {
  const Values found = buffer.read(block, expected.size() / element_.extent);
  if (const std::ptrdiff_t index = element_.mismatch(found, expected); index >= 0)
    fail(fmt::format("wrong {} at element {} of block {} on rank {} of {} in round {}: {}", what,
                     index, block, rank_, size_, round_, describe(call_)));
}

void Trial::verify_result() const {
  if (receive_.blocks() == 0) return;
  if (!traits_.reduces) {
    for (int block = 0; block < receive_.blocks(); ++block) {
      const int from = is_per_rank(traits_.receive) ? block : call_.root;
      compare(receive_, block, input(from, rank_), "result");
      if (!receive_.is_untouched_from(block, count(from, rank_)))
        fail(fmt::format("spare room changed on rank {} of {}: {}", rank_, size_, describe(call_)));
    }
  } else if (call_.collective != Collective::exscan || rank_ > 0) {
    compare(receive_, 0, reduction(), "result");
  } else if (in_place_) {
    compare(receive_, 0, input(0, 0), "input");
  }
}

void Trial::verify() {
  if (departure_ < arrival_) fail(fmt::format("left before all had come: {}", describe(call_)));
  if (!has_failed_) verify_result();
  for (int to = 0; to < send_.blocks(); ++to) compare(send_, to, input(rank_, to), "input");
  if (!send_.wipe() || !receive_.wipe())
    fail(fmt::format("a guard byte changed on rank {} of {}: {}", rank_, size_, describe(call_)));
}

void Trial::free_datatypes_and_op() {
  send_.free_datatype();
  receive_.free_datatype();
  op_.free();
}

void check(MPI_Comm comm, const Call& call, int rounds) {
  Trial trial(comm, call);
  for (int round = 0; round < rounds; ++round) {
    trial.start();
    trial.finish();
  }
}
