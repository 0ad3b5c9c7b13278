// Users' text in a form that a terminal only shows, and does not obey.
#pragma once

#include <string>
#include <string_view>

namespace ucg {

// The bytes of the first character; 0 if it is no UTF-8, a control character, or one that turns
// the direction of writing.
inline std::size_t printable_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return first >= ' ' && first != 0x7F ? 1 : 0;
  const std::size_t bytes = 2 + (first >= 0xE0 ? 1 : 0) + (first >= 0xF0 ? 1 : 0);
  if (first < 0xC2 || first > 0xF4 || text.size() < bytes) return 0;
  char32_t code = first & (0x7FU >> bytes);
  for (const unsigned char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0U) != 0x80) return 0;
    code = code << 6U | (next & 0x3FU);
  }
  const auto within = [code](char32_t least, char32_t most) {
    return least <= code && code <= most;
  };
  const bool is_utf8 = bytes == 2 || (bytes == 3 ? code >= 0x800 && !within(0xD800, 0xDFFF)
                                                 : within(0x10000, 0x10FFFF));
  const bool controls = code < 0xA0 || within(0x2028, 0x202E) || within(0x2066, 0x2069);
  return is_utf8 && !controls ? bytes : 0;
}

// Passes the text to `put`, char by char, with \x1b and the like for what is not printable.
template <typename Put>
void put_printable(std::string_view text, Put put) {
  constexpr std::string_view digits = "0123456789abcdef";
  while (!text.empty()) {
    const std::size_t bytes = printable_bytes(text);
    const auto first = static_cast<unsigned char>(text.front());
    if (bytes == 0)
      for (const char letter : {'\\', 'x', digits[first / 16], digits[first % 16]}) put(letter);
    for (const char letter : text.substr(0, bytes)) put(letter);
    text.remove_prefix(bytes != 0 ? bytes : 1);
  }
}

inline std::string printable(std::string_view text) {
  std::string shown;
  put_printable(text, [&shown](char letter) { shown += letter; });
  return shown;
}

// The same, but line ends stay.
inline std::string printable_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    shown += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return shown + printable(text);
}

// Printable, and cut short, for a message.
inline std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 70;
  return printable(text.substr(0, longest)).insert(0, 1, '\'') +
         (text.size() > longest ? "...'" : "'");
}

}  // namespace ucg
