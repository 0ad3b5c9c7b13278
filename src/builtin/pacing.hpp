// Keeps a round's long messages on a transport level with each other, where it has no segments.
//
// Connections share a slow link unevenly, and the last to end would not fill it. So no send gets
// further than the rank's slowest receive, each as a part of its length, but for a window.
#pragma once

#include <cstddef>

#include "transport/message.hpp"
#include "util/fraction.hpp"

namespace ucg {

class Pacing {
 public:
  // The window is for all of a round's sends. With 0, they are not paced.
  explicit Pacing(std::size_t window = 0) : window_(window) {}
  bool has_window() const { return window_ != 0; }

  void begin_round() { sends_ = bytes_ = 0; }
  void add_send(std::size_t length) {
    if (length < shortest) return;
    ++sends_;
    bytes_ += length;
  }

  // These two need all of the round's sends. A lone one has the link to itself.
  bool is_on() const { return sends_ > 1 && bytes_ > window_; }
  // As in SendOptions.
  std::size_t window_for(std::size_t length) const {
    return is_on() && length >= shortest ? Fraction{window_, bytes_}.of(length) + 1 : 0;
  }

  // Only a receive that awaits data sets one. So the sender of the group's slowest message is
  // always free to go on, and no ranks wait in a circle.
  static Fraction limit_set_by(const Incoming& message) {
    if (message.length() < shortest || !message.awaits_data()) return {};
    return {message.received(), message.length()};
  }

 private:
  static constexpr std::size_t shortest = 32 << 10U;

  std::size_t window_;
  std::size_t sends_ = 0, bytes_ = 0;
};

}  // namespace ucg
