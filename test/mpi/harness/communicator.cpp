#include "communicator.hpp"

#include <set>
#include <sstream>

#include "scenario.hpp"
#include "trial.hpp"

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

Communicator Communicator::duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  return Communicator(copy);
}

Communicator Communicator::split(int colour, int key) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, key, &part);
  return Communicator(part);
}

Communicator Communicator::first(int ranks) { return split(rank_in() < ranks ? 0 : MPI_UNDEFINED); }

void Communicator::free() {
  if (handle_ != MPI_COMM_NULL) MPI_Comm_free(&handle_);
}

Hint::Hint(Collective collective, const std::string& algorithm) {
  MPI_Info_create(&info_);
  const std::string key = fmt::format("ucg_{}_algorithm", traits_of(collective).name);
  MPI_Info_set(info_, key.c_str(), algorithm.c_str());
}

std::vector<std::string> algorithms_of(Collective collective) {
  std::vector<std::string> names;
  std::istringstream list(option(traits_of(collective).name));
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  names.emplace_back("auto");
  return names;
}

void for_each_algorithm(MPI_Comm comm, Collective collective, const std::function<void()>& body) {
  for (const std::string& algorithm : algorithms_of(collective)) {
    note(fmt::format("{} by {} on {} ranks", traits_of(collective).name, algorithm, size_of(comm)));
    MPI_Comm_set_info(comm, Hint(collective, algorithm));
    body();
  }
}

void for_each_size(const std::function<void(MPI_Comm)>& body) {
  for (const int ranks : std::set{1, 2, 3, 5, size_of()})
    if (ranks <= size_of())
      if (const Communicator comm = Communicator::first(ranks); comm != MPI_COMM_NULL) body(comm);
}

void everywhere(Collective collective, const std::function<void(MPI_Comm)>& body) {
  for_each_size([&](MPI_Comm comm) { for_each_algorithm(comm, collective, [&] { body(comm); }); });
}

void sweep(Call call) {
  everywhere(call.collective, [&](MPI_Comm comm) {
    const int roots = traits_of(call.collective).rooted ? size_of(comm) : 1;
    for (call.root = 0; call.root < roots; ++call.root) {
      call.seed = call.root;
      check(comm, call, call.count <= 1000 ? 10 : 1);
    }
  });
}
