// Sizes and times as users write them. The arithmetic is exact, and uses no floating point.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ucg {

// Such as 8, 4K, 1.5 MB or 1GiB; all units are powers of two. Nothing if it is no whole number of
// bytes below 2^64.
std::optional<std::uint64_t> parse_size(std::string_view text);

inline constexpr auto forever = std::chrono::nanoseconds::max();

// Such as 30 (seconds), 500ms, 1.5 h, 1h30m or 1:30:00, up to 30 years; inf is `forever`.
std::optional<std::chrono::nanoseconds> parse_time(std::string_view text);
// Such as 90s, 0.5s or inf.
std::string spelling_of(std::chrono::nanoseconds time);

}  // namespace ucg
