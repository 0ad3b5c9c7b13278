#include "tools/perf/process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>
#include <system_error>

namespace ucg::perf {
namespace {

std::system_error cannot_run(const Command& command) {
  return {errno, std::generic_category(), "cannot run " + command.front()};
}

std::string quoted_for_shell(const Command& command) {
  std::string line = "exec";
  for (const std::string& word : command) {
    line += " '";
    for (const char c : word) line += c == '\'' ? R"('\'')" : std::string(1, c);
    line += '\'';
  }
  return line;
}

}  // namespace

void replace_process(const Command& command) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
  throw cannot_run(command);
}

std::string output_of(const Command& command) {
  std::FILE* pipe = popen(quoted_for_shell(command).c_str(), "r");
  if (pipe == nullptr) throw cannot_run(command);
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  if (pclose(pipe) != 0)
    throw std::runtime_error(fmt::format("this failed: {}\n{}", fmt::join(command, " "), output));
  return output;
}

}  // namespace ucg::perf
