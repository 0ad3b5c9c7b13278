// Collectives that must go on while a rank computes, sleeps, or waits inside its MPI.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

using enum Collective;
using namespace std::chrono_literals;

namespace {

constexpr int long_count = 1 << 19;
constexpr std::array background_forms{Form::nonblocking, Form::persistent};

// Rank 1 cannot leave any of these before rank 0 has come.
class HostCalls {
 public:
  HostCalls() {
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, comm_, static_cast<void*>(&exposed_),
                     &window_);
  }
  HostCalls(const HostCalls&) = delete;
  HostCalls& operator=(const HostCalls&) = delete;
  ~HostCalls() { MPI_Win_free(&window_); }

  void send() {
    if (rank_ == 1) MPI_Send(data_.data(), long_count, MPI_INT, 0, 0, comm_);
    if (rank_ == 0) receive_from_other();
  }
  void synchronous_send() {
    if (rank_ == 1) MPI_Ssend(data_.data(), 1, MPI_INT, 0, 0, comm_);
    if (rank_ == 0) receive_from_other();
  }
  void receive() {
    if (rank_ == 0) MPI_Send(data_.data(), 1, MPI_INT, 1, 0, comm_);
    if (rank_ == 1) receive_from_other();
  }
  void probe() {
    if (rank_ == 1) MPI_Probe(0, 0, comm_, MPI_STATUS_IGNORE);
    receive();
  }
  void exchange() {
    int theirs = -1;
    MPI_Status status;
    MPI_Sendrecv(&rank_, 1, MPI_INT, 1 - rank_, 5, &theirs, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 comm_, &status);
    EXPECT(theirs == 1 - rank_ && status.MPI_SOURCE == theirs && status.MPI_TAG == 5);
  }
  void one_sided() {
    MPI_Group both = MPI_GROUP_NULL;
    MPI_Group other = MPI_GROUP_NULL;
    MPI_Comm_group(comm_, &both);
    MPI_Group_excl(both, 1, &rank_, &other);
    if (rank_ == 1) {
      MPI_Win_post(other, 0, window_);
      MPI_Win_wait(window_);
    } else {
      MPI_Win_start(other, 0, window_);
      MPI_Put(&rank_, 1, MPI_INT, 1, 0, 1, MPI_INT, window_);
      MPI_Win_complete(window_);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&both);
  }
  void file() {
    MPI_File file = MPI_FILE_NULL;
    EXPECT(MPI_File_open(comm_, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) ==
           MPI_SUCCESS);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_iwrite_at_all(file, MPI_Offset{4} * rank_, &rank_, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
  }
  void communicator() { Communicator::duplicate(comm_); }

 private:
  void receive_from_other() {
    MPI_Recv(data_.data(), long_count, MPI_INT, 1 - rank_, 0, comm_, MPI_STATUS_IGNORE);
  }

  const Communicator comm_ = Communicator::duplicate();
  const int rank_ = rank_in();
  std::vector<int> data_ = std::vector<int>(long_count);
  int* exposed_ = nullptr;
  MPI_Win window_ = MPI_WIN_NULL;
};

int progress_threads() {
  int threads = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    threads += name == "ucg_progress" ? 1 : 0;
  }
  return threads;
}

long sleeps() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

// With a user's op, only in the calls that UCG stands in front of.
SCENARIO(collective_ends_behind_each_host_call) {
  const bool user_op = has_option("user_op");
  std::map<std::string, void (HostCalls::*)()> kinds{{"send", &HostCalls::send},
                                                     {"ssend", &HostCalls::synchronous_send},
                                                     {"recv", &HostCalls::receive},
                                                     {"probe", &HostCalls::probe},
                                                     {"sendrecv", &HostCalls::exchange}};
  if (!user_op)
    kinds.insert({{"one-sided", &HostCalls::one_sided},
                  {"file", &HostCalls::file},
                  {"dup", &HostCalls::communicator}});
  HostCalls host;
  for (const auto& [name, call] : kinds)
    for (const Form form : background_forms) {
      note(name);
      Trial trial(MPI_COMM_WORLD,
                  {.collective = allreduce, .form = form, .user_op = user_op, .count = long_count});
      trial.start();
      if (rank_in() == 1) (host.*call)();
      trial.finish();
      if (rank_in() == 0) (host.*call)();
    }
}

// All ranks but the first stay outside MPI until that one has its result.
SCENARIO(collective_ends_outside_mpi) {
  int round = 0;
  for (const Traits& traits : all_collectives())
    for (const int count : {1, 100'000}) {
      note(fmt::format("{} of {}", traits.name, count));
      Trial trial(MPI_COMM_WORLD,
                  {.collective = traits.collective,
                   .form = background_forms.at(round / 2 % 2),
                   .count = count,
                   .receive = traits.reduces ? Storage{} : Storage{{Shape::strided}}});
      trial.start();
      const std::string flag = std::to_string(++round);
      if (rank_in() != 0) await_flag(flag);
      trial.finish();
      if (rank_in() == 0) raise_flag(flag);
    }
}

// The root's last sends are more than its socket takes.
SCENARIO(tail_of_a_send_leaves_by_itself) {
  std::vector<char> data(7000);
  for (int lap = 0; lap < 20; ++lap) {
    MPI_Barrier(MPI_COMM_WORLD);
    for (int call = 0; call < 10 + lap; ++call) {
      if (rank_in() != 0) std::this_thread::sleep_for(200us);
      MPI_Bcast(data.data(), static_cast<int>(data.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    }
    rank_in() == 0 ? await_flag(std::to_string(lap)) : raise_flag(std::to_string(lap));
  }
}

SCENARIO(thread_starts_with_the_first_pending_call) {
  for (const int count : {1, long_count})
    check(MPI_COMM_WORLD, {.collective = allreduce, .count = count});
  EXPECT(progress_threads() == 0);
  Trial trial(MPI_COMM_WORLD, {.collective = allreduce, .form = Form::nonblocking});
  if (rank_in() != 0) await_flag("started");
  trial.start();
  if (rank_in() == 0) {
    EXPECT(progress_threads() == number_option("threads"));
    raise_flag("started");
  }
  trial.finish();
}

SCENARIO(child_exits_while_a_call_is_pending) {
  Trial trial(MPI_COMM_WORLD,
              {.collective = allreduce, .form = Form::nonblocking, .count = long_count});
  if (rank_in() == 0) await_flag("forked");
  trial.start();
  if (rank_in() == 1) {
    std::this_thread::sleep_for(10ms);
    const pid_t child = fork();
    if (child == 0) std::exit(7);
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    raise_flag("forked");
    await_flag("ended");
  }
  trial.finish();
  if (rank_in() == 0) raise_flag("ended");
}

// A rank that spins or yields never gives up its CPU of its own accord.
SCENARIO(waits_for_a_late_rank) {
  check(MPI_COMM_WORLD, {.collective = allreduce});
  for (const Form form : served_forms()) {
    Trial trial(MPI_COMM_WORLD, {.collective = allreduce, .form = form});
    if (rank_in() == 1) std::this_thread::sleep_for(500ms);
    const long before = sleeps();
    trial.start();
    trial.finish();
    if (rank_in() == 0) EXPECT(sleeps() - before > 20);
  }
}

SCENARIO(pending_for_longer_than_the_timeout) {
  Trial trial(MPI_COMM_WORLD, {.collective = allreduce, .form = Form::nonblocking});
  if (rank_in() == 0) trial.start();
  std::this_thread::sleep_for(3s);
  if (rank_in() == 1) trial.start();
  trial.finish();
}

SCENARIO(user_op_in_each_form) {
  for (const Form form : {Form::blocking, Form::nonblocking, Form::persistent})
    check(MPI_COMM_WORLD, {.collective = allreduce, .form = form, .user_op = true});
}
