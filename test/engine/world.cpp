#include "world.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <thread>

namespace ucg::test {

Board::Board(std::uint32_t size) {
  for (std::uint32_t rank = 0; rank < size; ++rank) seats_.push_back({this, rank});
}

ucg_group_params_t Board::params(std::uint32_t rank) {
  return {.rank = rank,
          .size = static_cast<std::uint32_t>(seats_.size()),
          .allgather = {start, test, &seats_[rank]}};
}

std::vector<std::size_t> Board::exchanges() {
  const std::lock_guard lock(mutex_);
  std::vector<std::size_t> bytes;
  bytes.reserve(exchanges_.size());
  for (const Exchange& exchange : exchanges_) bytes.push_back(exchange.data.size() / seats_.size());
  return bytes;
}

ucs_status_t Board::start(const void* mine, void* all, std::size_t bytes, void* arg) {
  Seat& seat = *static_cast<Seat*>(arg);
  Board& board = *seat.board;
  const std::lock_guard lock(board.mutex_);
  if (board.exchanges_.size() == seat.started)
    board.exchanges_.push_back({std::vector<std::byte>(bytes * board.seats_.size())});
  Exchange& exchange = board.exchanges_[seat.started++];
  if (exchange.data.size() != bytes * board.seats_.size()) return UCS_ERR_MESSAGE_TRUNCATED;
  std::memcpy(&exchange.data[seat.rank * bytes], mine, bytes);
  ++exchange.arrived;
  seat.all = all;
  return UCS_INPROGRESS;
}

ucs_status_t Board::test(void* arg) {
  const Seat& seat = *static_cast<Seat*>(arg);
  const std::lock_guard lock(seat.board->mutex_);
  const Exchange& exchange = seat.board->exchanges_[seat.started - 1];
  if (exchange.arrived < seat.board->seats_.size()) return UCS_INPROGRESS;
  std::memcpy(seat.all, exchange.data.data(), exchange.data.size());
  return UCS_OK;
}

World::World(std::uint32_t size, const Variables& variables,
             const std::map<std::uint32_t, Variables>& overrides, std::uint64_t context_flags,
             void (*idle)(void*)) {
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    Variables own = overrides.contains(rank) ? overrides.at(rank) : Variables{};
    own.insert(variables.begin(), variables.end());
    for (const auto& [name, value] : own) setenv(("UCX_BUILTIN_" + name).c_str(), value.c_str(), 1);
    const ucg_context_params_t params{
        .field_mask = UCG_CONTEXT_PARAM_FIELD_FLAGS | UCG_CONTEXT_PARAM_FIELD_IDLE,
        .flags = context_flags,
        .idle = idle};
    ucg_context_h context = nullptr;
    EXPECT_EQ(ucg_context_create(&params, &context), UCS_OK);
    contexts_.emplace_back(context, ucg_context_destroy);
    for (const auto& [name, value] : own) unsetenv(("UCX_BUILTIN_" + name).c_str());
  }
  groups_ = new_groups();
}

World::Groups World::new_groups(const std::function<void(ucg_group_params_t&)>& adjust) {
  Board& board = boards_.emplace_back(size());
  Groups groups(size());
  for (std::uint32_t rank = 0; rank < size(); ++rank) {
    ucg_group_params_t params = board.params(rank);
    if (adjust) adjust(params);
    EXPECT_EQ(ucg_group_create(context(rank), &params, &groups[rank]), UCS_OK);
  }
  return groups;
}

void World::run(const std::function<void(std::uint32_t)>& body) const {
  std::vector<std::jthread> threads;
  threads.reserve(size());
  for (std::uint32_t rank = 0; rank < size(); ++rank) threads.emplace_back(body, rank);
}

void World::progress(int turns) const {
  for (int turn = 0; turn < turns; ++turn)
    for (const auto& context : contexts_)
      if (context) ucg_context_progress(context.get());
}

void World::finish() const {
  for (unsigned unfinished = 1; unfinished > 0;) {
    unfinished = 0;
    for (const auto& context : contexts_)
      if (context) unfinished += ucg_context_progress(context.get());
  }
}

void World::close() {
  finish();
  contexts_.clear();
}

ucg_collective_params_t bcast(std::vector<std::int64_t>& data, std::uint32_t root) {
  return {.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_ROOT,
          .collective = UCG_BCAST,
          .root = root,
          .recv_buffer = data.data(),
          .count = data.size(),
          .type = UCG_TYPE_INT64};
}

ucg_collective_params_t sum_in_place(std::vector<std::int64_t>& data) {
  return {.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_OP |
                        UCG_COLLECTIVE_PARAM_FIELD_FLAGS,
          .collective = UCG_ALLREDUCE,
          .flags = UCG_COLLECTIVE_FLAG_IN_PLACE,
          .recv_buffer = data.data(),
          .count = data.size(),
          .type = UCG_TYPE_INT64,
          .op = UCG_OP_SUM};
}

ucg_request_h start(ucg_group_h group, const ucg_collective_params_t& params) {
  ucg_request_h request = nullptr;
  EXPECT_EQ(ucg_collective_start(group, &params, &request), UCS_OK);
  return request;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

}  // namespace ucg::test
