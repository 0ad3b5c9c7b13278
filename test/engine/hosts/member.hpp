// One process of a job on the C API, which has no launcher to end it when another dies.
#pragma once

#include <ucg/ucg.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace ucg::test {

// Ends the process with a message.
void require(bool condition, const std::string& what);

class Member {
 public:
  // The arguments are NAME=VALUE: `rank`, `size`, an empty `folder` that all see, and perhaps
  // `detect=1` for UCG_CONTEXT_FLAG_DETECT_FAILURES.
  Member(int argc, char** argv);

  bool has_option(const std::string& name) const { return options_.contains(name); }
  std::uint64_t option(const std::string& name) const;
  std::uint32_t rank() const { return static_cast<std::uint32_t>(option("rank")); }
  std::vector<std::uint32_t> everyone() const;
  const std::filesystem::path& folder() const { return folder_; }
  ucg_context_h context() const { return context_.get(); }

 private:
  std::map<std::string, std::string> options_;
  std::filesystem::path folder_;
  std::unique_ptr<ucg_context, void (*)(ucg_context_h)> context_;
};

// A group whose members find each other through files.
class Team {
 public:
  // `ranks` includes this process's, and no other team of the job has this name. It waits for the
  // others outside UCG.
  Team(const Member& member, std::vector<std::uint32_t> ranks, const std::string& name);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  ucg_group_h group() const { return group_; }
  std::uint32_t rank() const { return rank_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(ranks_.size()); }

 private:
  static ucs_status_t allgather(const void* mine, void* all, std::size_t bytes, void* team);
  std::filesystem::path file(unsigned round, std::uint32_t rank) const;

  std::vector<std::uint32_t> ranks_;
  std::uint32_t rank_;
  std::filesystem::path stem_;
  unsigned rounds_ = 0;
  ucg_group_h group_ = nullptr;
};

}  // namespace ucg::test
