// Collectives beside the program's other traffic, and orders in which ranks may make their calls.

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <thread>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;
using namespace std::chrono_literals;

namespace {

constexpr int tag = 7;

void send_signal(int to, MPI_Comm comm) { MPI_Send(nullptr, 0, MPI_INT, to, tag, comm); }

void await_signal(int from, MPI_Comm comm) {
  MPI_Recv(nullptr, 0, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
}

// Rank 1 makes its call only after rank 0 has returned from its own.
void one_after_the_other(const std::function<void()>& call) {
  if (rank_in() == 1) await_signal(0, MPI_COMM_WORLD);
  call();
  if (rank_in() == 0) send_signal(1, MPI_COMM_WORLD);
}

// Calls `step` on each trial, in opposite orders on even and odd ranks.
void in_differing_orders(std::deque<Trial>& trials, void (Trial::*step)()) {
  for (std::size_t i = 0; i < trials.size(); ++i)
    (trials[rank_in() % 2 == 0 ? i : trials.size() - 1 - i].*step)();
}

}  // namespace

SCENARIO(host_traffic_moves_during_a_collective) {
  std::vector<char> message(16 << 20);
  const int size = static_cast<int>(message.size());
  char round = 0;
  for_each_algorithm(MPI_COMM_WORLD, barrier, [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    message.back() = rank_in() == 1 ? ++round : round++;
    if (rank_in() == 0) MPI_Irecv(message.data(), size, MPI_CHAR, 1, tag, MPI_COMM_WORLD, &request);
    if (rank_in() == 1) {
      // By then rank 0 is past its Irecv, and only the Barrier can take the message.
      std::this_thread::sleep_for(10ms);
      MPI_Ssend(message.data(), size, MPI_CHAR, 0, tag, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(rank_in() > 1 || message.back() == round);
  });
}

SCENARIO(collective_moves_during_a_host_call) {
  everywhere(allreduce, [](MPI_Comm comm) {
    if (size_of(comm) == 1) return;
    for (const int count : {1, 100000}) {
      Trial trial(comm, {.collective = allreduce, .form = Form::nonblocking, .count = count});
      trial.start();
      if (rank_in(comm) == 0) await_signal(1, comm);
      trial.finish();
      if (rank_in(comm) == 1) send_signal(0, comm);
    }
  });
}

// The late rank stays outside MPI until all others are through, so it must have left nothing
// queued.
SCENARIO(nothing_is_left_queued) {
  int round = 0;
  const auto come_late_and_leave = [&](MPI_Comm comm, Collective collective, int count) {
    Trial trial(comm, {.collective = collective, .count = count});
    trial.fill();
    if (rank_in() == 0) std::this_thread::sleep_for(round == 0 ? 1s : 5ms);
    collective == barrier ? void(MPI_Barrier(comm)) : trial.post();
    raise_flag(fmt::format("{}.{}", ++round, rank_in()));
    for (int rank = 0; rank < size_of(); ++rank) await_flag(fmt::format("{}.{}", round, rank));
    trial.finish();
  };
  come_late_and_leave(MPI_COMM_WORLD, option("first") == "bcast" ? bcast : barrier, 1 << 20);
  for (const Collective collective : {barrier, bcast, allreduce, reduce})
    for_each_algorithm(MPI_COMM_WORLD, collective, [&] {
      for (const int count : {1, 200000}) come_late_and_leave(MPI_COMM_WORLD, collective, count);
    });
}

SCENARIO(set_up_never_blocks) {
  MPI_Request request = MPI_REQUEST_NULL;
  const Communicator fresh = Communicator::duplicate();
  one_after_the_other([&] { MPI_Ibarrier(fresh, &request); });
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  const Communicator parent = Communicator::duplicate();
  MPI_Comm handle = MPI_COMM_NULL;
  one_after_the_other([&] { MPI_Comm_idup(parent, &handle, &request); });
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  const Communicator child(handle);
  check(child, {.collective = allreduce});

  const std::array comms{Communicator::duplicate(), Communicator::duplicate()};
  std::deque<Trial> trials;
  for (const Communicator& comm : comms)
    trials.emplace_back(
        comm, Call{.collective = allreduce, .form = Form::nonblocking, .seed = trials.size()});
  in_differing_orders(trials, &Trial::start);
  in_differing_orders(trials, &Trial::finish);
}

SCENARIO(wildcard_receive_catches_nothing) {
  int caught = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&caught, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  for (unsigned round = 0; round < 1000; ++round) {
    const Collective collective = all_collectives()[round % all_collectives().size()].collective;
    if (collective == barrier) {
      MPI_Barrier(MPI_COMM_WORLD);  // a Trial of it would send messages of its own
    } else {
      check(MPI_COMM_WORLD, {.collective = collective,
                             .form = served_forms(true)[round % served_forms(true).size()],
                             .user_op = true,
                             .seed = round,
                             .receive = {{Shape::padded}}});
    }
  }
  MPI_Status status;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(cancelled);
}

SCENARIO(every_algorithm) {
  for (const Traits& traits : all_collectives())
    for_each_algorithm(MPI_COMM_WORLD, traits.collective, [&] {
      for (const Form form : served_forms())
        for (const int count : {1, 5000})
          check(MPI_COMM_WORLD, {.collective = traits.collective,
                                 .form = form,
                                 .root = size_of() - 1,
                                 .count = count,
                                 .large_count = has_option("large_count")});
    });
}

SCENARIO(each_form_once) {
  for (const Form form : {Form::blocking, Form::nonblocking, Form::persistent})
    check(MPI_COMM_WORLD, {.collective = allreduce, .form = form});
}

SCENARIO(counters_wrap) {
  constexpr int past_16_bits = 70000;
  Trial early(MPI_COMM_WORLD, {.collective = bcast, .form = Form::nonblocking, .count = 50});
  Trial late(MPI_COMM_WORLD, {.collective = bcast, .form = Form::persistent, .seed = 1});
  early.start();
  if (rank_in() != 0) late.start();  // pending throughout, since its root starts last
  for (const Form form : served_forms())
    check(MPI_COMM_WORLD, {.collective = allreduce, .form = form}, past_16_bits);
  if (rank_in() == 0) late.start();
  late.finish();
  early.finish();
}

SCENARIO(persistent_requests) {
  everywhere(gather, [](MPI_Comm comm) {
    check(comm, {.collective = gather, .form = Form::persistent, .count = 3}, 100);
  });
  std::deque<Trial> trials;
  for (const Collective collective : {gather, gather, allreduce, alltoall})
    trials.emplace_back(MPI_COMM_WORLD, Call{.collective = collective,
                                             .form = Form::persistent,
                                             .count = 3000,
                                             .seed = trials.size(),
                                             .send = {{Shape::strided, 2}}});
  for (int round = 0; round < 20; ++round) {
    in_differing_orders(trials, &Trial::start);
    in_differing_orders(trials, &Trial::finish);
  }
}

// Many requests are in flight, beside one of the host's, and each way of completing them is used.
SCENARIO(requests_mix_with_the_hosts) {
  using Requests = std::vector<MPI_Request>;
  constexpr int count = 100;
  std::array<int, count + 2> indices{};
  int done = 0;
  int flag = 0;
  const std::array<std::function<bool(Requests&, int)>, 6> completions{
      [&](Requests& r, int n) { return MPI_Waitall(n, r.data(), MPI_STATUSES_IGNORE), true; },
      [&](Requests& r, int n) {
        return MPI_Testall(n, r.data(), &flag, MPI_STATUSES_IGNORE), flag;
      },
      [&](Requests& r, int n) {
        MPI_Waitany(n, r.data(), &done, MPI_STATUS_IGNORE);
        return done == MPI_UNDEFINED;
      },
      [&](Requests& r, int n) {
        MPI_Testany(n, r.data(), &done, &flag, MPI_STATUS_IGNORE);
        return flag && done == MPI_UNDEFINED;
      },
      [&](Requests& r, int n) {
        MPI_Waitsome(n, r.data(), &done, indices.data(), MPI_STATUSES_IGNORE);
        return done == MPI_UNDEFINED;
      },
      [&](Requests& r, int n) {
        MPI_Testsome(n, r.data(), &done, indices.data(), MPI_STATUSES_IGNORE);
        return done == MPI_UNDEFINED;
      }};

  for (const auto& complete : completions) {
    std::deque<Trial> trials;
    Requests requests;
    for (unsigned i = 0; i < count; ++i) {
      const Call call{.collective = all_collectives()[1 + i % 16].collective,
                      .form = i % 3 == 0 ? Form::persistent : Form::nonblocking,
                      .seed = i};
      trials.emplace_back(MPI_COMM_WORLD, call).start();
      requests.push_back(trials.back().request());
    }
    const int mine = rank_in();
    int received = -1;
    MPI_Irecv(&received, 1, MPI_INT, (mine + 1) % size_of(), tag, MPI_COMM_WORLD,
              &requests.emplace_back());
    MPI_Isend(&mine, 1, MPI_INT, (mine + size_of() - 1) % size_of(), tag, MPI_COMM_WORLD,
              &requests.emplace_back());
    while (!complete(requests, count + 2)) continue;
    EXPECT(received == (mine + 1) % size_of());
    for (Trial& trial : trials) trial.verify();
  }
}
