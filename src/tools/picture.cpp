#include "tools/picture.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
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

pid_t spawn(const std::vector<std::string>& command, const File& input, const File& output) {
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = const_cast<char*>(command[i].c_str());
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_adddup2(&redirections, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, fileno(output.get()), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &redirections, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (error != 0)
    throw std::system_error(error, std::generic_category(),
                            "cannot run " + command.front() + ", which draws the picture");
  return child;
}

}  // namespace

std::string render(const std::vector<std::string>& command, std::string_view script) {
  const File output = nameless_file("");
  int status = 0;
  if (waitpid(spawn(command, nameless_file(script), output), &status, 0) < 0 || status != 0 ||
      std::fseek(output.get(), 0, SEEK_SET) != 0)
    throw std::runtime_error(command.front() + " could not draw the picture");
  std::string picture;
  for (int c = 0; (c = std::fgetc(output.get())) != EOF;) picture += static_cast<char>(c);
  return picture;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  if (!(std::ofstream(path, std::ios::binary) << contents << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace ucg::tools
