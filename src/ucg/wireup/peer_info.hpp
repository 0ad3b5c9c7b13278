// What a process tells others once, and how they judge whether they can work together.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topo/locality.hpp"
#include "ucg/config/settings.hpp"

namespace ucg {

// The views point into the packed form.
struct PeerInfo {
  struct Facts {
    Locality locality;
    Rank launcher_rank;
    std::uint32_t usable;         // 0 if one of the complaints is an error
    std::uint32_t records;        // 1 if it keeps a report
    std::uint32_t has_transport;  // 0 if only its neighbours can reach it
    std::array<char, 64> host;
  };

  std::vector<std::byte> pack() const;
  // Bytes after the peer info are ignored.
  static PeerInfo unpack(std::span<const std::byte> packed);

  Facts facts;
  std::span<const std::byte> address;
  std::string_view settings;    // from shared_settings
  std::string_view complaints;  // a line each
};

// The settings on which members must agree, a line for each that is not at its default.
// `provider` is libfabric's, or empty.
std::string shared_settings(const Settings& settings, std::string_view provider);

// A message on the first member whose settings are not rank 0's; empty if there is none.
std::string describe_different_settings(std::span<const PeerInfo> infos, const Settings& own);

std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace ucg
