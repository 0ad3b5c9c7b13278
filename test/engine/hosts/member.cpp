#include "member.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <span>
#include <thread>

namespace ucg::test {

void require(bool condition, const std::string& what) {
  if (condition) return;
  fmt::print(stderr, "expected {}\n", what);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

Member::Member(int argc, char** argv) : context_(nullptr, ucg_context_destroy) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const std::string argument : std::span(argv, argc).subspan(1)) {
    const std::size_t equals = argument.find('=');
    options_[argument.substr(0, equals)] = argument.substr(equals + 1);
  }
  folder_ = options_["folder"];
  const ucg_context_params_t params{
      .field_mask = UCG_CONTEXT_PARAM_FIELD_FLAGS,
      .flags = UCG_CONTEXT_FLAG_PROGRESS_THREAD |
               (options_["detect"] == "1" ? std::uint64_t{UCG_CONTEXT_FLAG_DETECT_FAILURES} : 0)};
  ucg_context_h context = nullptr;
  require(ucg_context_create(&params, &context) == UCS_OK, "a context");
  context_.reset(context);
}

std::uint64_t Member::option(const std::string& name) const {
  require(has_option(name), "the option " + name);
  return std::stoull(options_.at(name));
}

std::vector<std::uint32_t> Member::everyone() const {
  std::vector<std::uint32_t> ranks(option("size"));
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

Team::Team(const Member& member, std::vector<std::uint32_t> ranks, const std::string& name)
    : ranks_(std::move(ranks)),
      rank_(std::ranges::find(ranks_, member.rank()) - ranks_.begin()),
      stem_(member.folder() / name) {
  const ucg_group_params_t params{.field_mask = UCG_GROUP_PARAM_FIELD_NAME,
                                  .rank = rank_,
                                  .size = size(),
                                  .allgather = {.start = allgather, .arg = this},
                                  .name = name.c_str()};
  require(ucg_group_create(member.context(), &params, &group_) == UCS_OK, "a group");
  const ucg_collective_params_t barrier{.collective = UCG_BARRIER};
  require(ucg_collective_run(group_, &barrier) == UCS_OK, "the first barrier of " + name);
  for (unsigned round = 0; round < rounds_; ++round) remove(file(round, rank_));
}

Team::~Team() { ucg_group_destroy(group_); }

ucs_status_t Team::allgather(const void* mine, void* all, std::size_t bytes, void* team) {
  Team& self = *static_cast<Team*>(team);
  const unsigned round = self.rounds_++;
  const auto length = static_cast<std::streamsize>(bytes);
  std::ofstream(self.file(round, self.rank_)).write(static_cast<const char*>(mine), length);
  for (std::uint32_t rank = 0; rank < self.size(); ++rank) {
    char* into = static_cast<char*>(all) + rank * bytes;
    while (!std::ifstream(self.file(round, rank)).read(into, length))
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return UCS_OK;
}

std::filesystem::path Team::file(unsigned round, std::uint32_t rank) const {
  return fmt::format("{}.{}.{}", stem_.string(), round, rank);
}

}  // namespace ucg::test
