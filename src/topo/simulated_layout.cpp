#include "topo/simulated_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <utility>

namespace ucg {
namespace {

[[noreturn]] void refuse(std::string_view cause) {
  throw std::invalid_argument(fmt::format(
      "{}; expected nodes x sockets x ranks a socket, such as 2x2x4, or node.socket for each rank, "
      "such as 0.0,0.1,1.* (* is unbound)",
      cause));
}

[[noreturn]] void refuse_size() { refuse(fmt::format("more than {} ranks", max_simulated_ranks)); }

std::string_view trimmed(std::string_view text) {
  const auto blank = [](unsigned char c) { return std::isspace(c) != 0; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> fields;
  for (;;) {
    const std::size_t end = text.find_first_of(separators);
    fields.push_back(trimmed(text.substr(0, end)));
    if (end == std::string_view::npos) return fields;
    text.remove_prefix(end + 1);
  }
}

std::int32_t parse_number(std::string_view text, std::string_view what, std::int32_t least) {
  std::int32_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || stop != text.end() || number < least)
    refuse(fmt::format("{} '{:.70}' is not a number from {} to {}", what, text, least, INT32_MAX));
  return number;
}

std::vector<Place> parse_grid(std::string_view text) {
  const auto factors = split(text, "xX");
  if (factors.size() != 3) refuse(fmt::format("{} factors instead of 3", factors.size()));
  const std::uint64_t nodes = parse_number(factors[0], "the node count", 1);
  const std::int32_t sockets = parse_number(factors[1], "the socket count", 1);
  const std::uint64_t ranks = parse_number(factors[2], "the rank count", 1);
  if (nodes * sockets > max_simulated_ranks / ranks) refuse_size();

  std::vector<Place> places;
  places.reserve(nodes * sockets * ranks);
  for (std::uint64_t node = 0; node < nodes; ++node)
    for (std::int32_t socket = 0; socket < sockets; ++socket)
      places.insert(places.end(), ranks, Place{node, socket});
  return places;
}

Place parse_place(std::string_view text) {
  const auto parts = split(text, ".");
  if (parts.size() != 2) refuse(fmt::format("'{:.70}' is not node.socket", text));
  const std::uint64_t node = parse_number(parts[0], "the node", 0);
  return {node, parts[1] == "*" ? Place::unbound : parse_number(parts[1], "the socket", 0)};
}

std::vector<Place> parse_list(std::string_view text) {
  if (std::ranges::count(text, ',') >= max_simulated_ranks) refuse_size();
  std::vector<Place> places;
  for (const std::string_view entry : split(text, ",")) places.push_back(parse_place(entry));
  return places;
}

}  // namespace

std::vector<Place> parse_layout(std::string_view text) {
  if (trimmed(text).empty()) refuse("the layout is empty");
  const bool is_grid = text.find_first_of("xX") != std::string_view::npos &&
                       text.find_first_of(".,") == std::string_view::npos;
  return is_grid ? parse_grid(text) : parse_list(text);
}

std::string spelling_of(std::span<const Place> places) {
  if (places.empty()) return {};
  const std::uint64_t nodes = places.back().node + 1;
  const std::uint64_t sockets = std::max(places.back().socket, 0) + std::uint64_t{1};
  const std::uint64_t ranks = places.size() / nodes / sockets;
  bool is_grid = nodes * sockets * ranks == places.size();
  for (std::size_t rank = 0; is_grid && rank < places.size(); ++rank)
    is_grid = places[rank].node == rank / ranks / sockets &&
              std::cmp_equal(places[rank].socket, rank / ranks % sockets);
  if (is_grid) return fmt::format("{}x{}x{}", nodes, sockets, ranks);

  std::string list;
  for (const Place& place : places)
    list += fmt::format(",{}.{}", place.node,
                        place.socket == Place::unbound ? "*" : std::to_string(place.socket));
  return list.substr(1);
}

}  // namespace ucg
