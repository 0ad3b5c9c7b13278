// What a wait needs of Python. Neither function needs the GIL.
#pragma once

#include <chrono>

namespace ucg_torch {

inline constexpr std::chrono::milliseconds between_signal_checks{50};

// Runs Python's signal handlers, and throws what they raise.
void check_signals();

// Whether this thread is in an `except` or `finally` block, because of an exception.
bool is_handling_exception();

}  // namespace ucg_torch
