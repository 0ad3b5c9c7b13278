#include "scenario.hpp"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <map>
#include <thread>

namespace {

struct Scenario {
  void (*body)();
  bool needs_world;
};

auto& scenarios() {
  static std::map<std::string_view, Scenario> all;
  return all;
}

std::map<std::string_view, std::string_view> options;

std::string launcher_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK"})
    if (const char* rank = std::getenv(variable)) return rank;
  return "0";
}

int create_file(const std::string& name) {
  const int file = open(name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  EXPECT(file >= 0);
  return file;
}

}  // namespace

bool add_scenario(std::string_view name, void (*body)(), bool needs_world) {
  return scenarios().emplace(name, Scenario{body, needs_world}).second;
}

void fail(std::string_view what, std::source_location where) {
  fmt::print(stderr, "{}:{}: process {} FAILED: {}\n", where.file_name(), where.line(),
             launcher_rank(), what);
  std::_Exit(EXIT_FAILURE);
}

void note(std::string_view doing) {
  static const int file = create_file("doing." + launcher_rank());
  const std::string line = fmt::format("{:200}", doing);
  EXPECT(pwrite(file, line.data(), line.size(), 0) > 0);
}

bool has_option(std::string_view name) { return options.contains(name); }

std::string option(std::string_view name) {
  if (!has_option(name)) fail(fmt::format("the option {}=VALUE is missing", name));
  return std::string(options.at(name));
}

int number_option(std::string_view name) { return std::stoi(option(name)); }

void raise_flag(std::string_view name) { close(create_file(fmt::format("flag.{}", name))); }

void await_flag(std::string_view name) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (access(fmt::format("flag.{}", name).c_str(), F_OK) != 0) {
    if (std::chrono::steady_clock::now() > deadline) fail(fmt::format("no sign of {}", name));
    std::this_thread::sleep_for(1ms);
  }
}

int main(int argc, char** argv) {
  const auto found = scenarios().find(argc > 1 ? argv[1] : "");
  if (found == scenarios().end()) fail("usage: scenarios NAME [OPTION=VALUE...]");
  for (int i = 2; i < argc; ++i) {
    const std::string_view word = argv[i];
    const std::size_t equals = word.find('=');
    options[word.substr(0, equals)] = word.substr(equals + 1);
  }

  const auto [body, needs_world] = found->second;
  if (needs_world) MPI_Init(&argc, &argv);
  body();
  if (needs_world) MPI_Finalize();
}
