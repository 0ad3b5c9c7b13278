#include "tools/process.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <system_error>

namespace ucg::tools {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Unlike a pipe, it never makes either side wait.
File nameless_file(std::string_view contents) {
  File file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  return file;
}

std::vector<char*> argv_of(const Command& command) {
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = const_cast<char*>(command[i].c_str());
  return argv;
}

std::system_error cannot_run(const Command& command, int error) {
  return {error, std::generic_category(), "cannot run " + command.front()};
}

pid_t spawn(const Command& command, const File& input, const File& output) {
  const std::vector<char*> argv = argv_of(command);
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_adddup2(&redirections, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, fileno(output.get()), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &redirections, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (error != 0) throw cannot_run(command, error);
  return child;
}

}  // namespace

void replace_process(const Command& command) {
  const std::vector<char*> argv = argv_of(command);
  execvp(argv[0], argv.data());
  throw cannot_run(command, errno);
}

std::string output_of(const Command& command, std::string_view input) {
  const File file = nameless_file("");
  int status = 0;
  if (waitpid(spawn(command, nameless_file(input), file), &status, 0) < 0 ||
      std::fseek(file.get(), 0, SEEK_SET) != 0)
    throw cannot_run(command, errno);
  std::string output;
  for (int c = 0; (c = std::fgetc(file.get())) != EOF;) output += static_cast<char>(c);
  if (status != 0)
    throw std::runtime_error(
        fmt::format("this failed: {}\n{:.2000}", fmt::join(command, " "), output));
  return output;
}

}  // namespace ucg::tools
