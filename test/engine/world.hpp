// Several ranks in one process, each with a context of its own.
#pragma once

#include <ucg/ucg.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace ucg::test {

// UCX_BUILTIN_ variables, without that prefix.
using Variables = std::map<std::string, std::string>;

// A non-blocking allgather among the threads or contexts of this process.
class Board {
 public:
  explicit Board(std::uint32_t size);

  ucg_group_params_t params(std::uint32_t rank);
  // How many bytes a member put in, for each allgather so far.
  std::vector<std::size_t> exchanges();

 private:
  struct Seat {
    Board* board;
    std::uint32_t rank;
    std::size_t started = 0;
    void* all = nullptr;
  };
  struct Exchange {
    std::vector<std::byte> data;
    std::uint32_t arrived = 0;
  };

  static ucs_status_t start(const void* mine, void* all, std::size_t bytes, void* arg);
  static ucs_status_t test(void* arg);

  std::mutex mutex_;
  std::vector<Seat> seats_;
  std::vector<Exchange> exchanges_;
};

class World {
 public:
  using Groups = std::vector<ucg_group_h>;

  // `overrides` changes the variables of single ranks.
  explicit World(std::uint32_t size, const Variables& variables = {},
                 const std::map<std::uint32_t, Variables>& overrides = {},
                 std::uint64_t context_flags = 0, void (*idle)(void*) = nullptr);

  std::uint32_t size() const { return static_cast<std::uint32_t>(contexts_.size()); }
  ucg_context_h context(std::uint32_t rank) const { return contexts_[rank].get(); }
  ucg_group_h group(std::uint32_t rank) const { return groups_[rank]; }
  Board& latest_board() { return boards_.back(); }

  // Another group of all ranks. `adjust` may change each rank's parameters.
  Groups new_groups(const std::function<void(ucg_group_params_t&)>& adjust = {});
  // Runs the body on a thread for each rank.
  void run(const std::function<void(std::uint32_t rank)>& body) const;
  // Gives every rank some turns on this thread.
  void progress(int turns = 1) const;
  // Gives every rank turns until nothing is unfinished.
  void finish() const;
  // Destroys one rank's context, which to the others is as if it had died.
  void end(std::uint32_t rank) { contexts_[rank].reset(); }
  // Destroys the contexts, which writes the reports.
  void close();

  ~World() { close(); }

 private:
  std::deque<Board> boards_;
  std::vector<std::unique_ptr<ucg_context, void (*)(ucg_context_h)>> contexts_;
  Groups groups_;
};

inline constexpr ucg_collective_params_t barrier{.collective = UCG_BARRIER};

ucg_collective_params_t bcast(std::vector<std::int64_t>& data, std::uint32_t root);
ucg_collective_params_t sum_in_place(std::vector<std::int64_t>& data);
// Fails the test unless the call starts.
ucg_request_h start(ucg_group_h group, const ucg_collective_params_t& params);

std::size_t occurrences(const std::string& text, const std::string& part);

}  // namespace ucg::test
