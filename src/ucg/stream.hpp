// Collectives that run one after another, in the same order on all members. Different streams of a
// group run side by side.
#pragma once

#include <ucs/type/status.h>

#include <cstdint>

namespace ucg {

class Request;

// Each is a schedule of its own, with its own call number in the Header.
enum class Phase : std::uint8_t {
  comparing,  // summaries of the arguments
  refusing,   // a barrier, so that rank 0 has said why before another can end the job
  running,
};

struct Stream {
  static constexpr std::uint32_t calls_per_turn = 4;

  static std::uint32_t call_number(std::uint64_t turn, Phase phase) {
    return static_cast<std::uint32_t>((turn * calls_per_turn) + static_cast<std::uint32_t>(phase));
  }

  std::uint32_t number = 0;
  // Every call takes a turn, even one that moves nothing.
  std::uint64_t posted = 0, ended = 0;
  Request* current = nullptr;  // the one whose turn it is, once it has begun
  // Of the latest call that has failed, for members that ask later.
  std::uint64_t failed_turn = 0;
  ucs_status_t failure = UCS_OK;
};

}  // namespace ucg
