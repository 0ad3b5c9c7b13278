#include "ucg/wireup/peer_info.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace ucg {
namespace {

struct Header {
  PeerInfo::Facts facts;
  std::uint32_t address_bytes, settings_bytes, complaints_bytes;
};

constexpr std::string_view version_name = "UCG's version";
constexpr std::string_view checksum_name = "the checksum of the rules";
constexpr std::string_view provider_name = "libfabric's provider";

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// A layout can run to megabytes.
std::string shortened(const std::string& value) {
  constexpr std::size_t longest = 60;
  if (value.size() <= longest) return value;
  return fmt::format("{}... (hash {:x})", value.substr(0, longest),
                     std::hash<std::string>{}(value));
}

std::string_view value_in(std::string_view settings, std::string_view name,
                          std::string_view otherwise) {
  for (const std::string_view line : lines_of(settings))
    if (line.starts_with(name) && line.substr(name.size()).starts_with('='))
      return line.substr(name.size() + 1);
  return otherwise.empty() ? "unset" : otherwise;
}

}  // namespace

std::vector<std::byte> PeerInfo::pack() const {
  const Header header{facts, static_cast<std::uint32_t>(address.size()),
                      static_cast<std::uint32_t>(settings.size()),
                      static_cast<std::uint32_t>(complaints.size())};
  std::vector<std::byte> packed(sizeof header);
  std::memcpy(packed.data(), &header, sizeof header);
  for (const auto part :
       {address, std::as_bytes(std::span(settings)), std::as_bytes(std::span(complaints))})
    packed.insert(packed.end(), part.begin(), part.end());
  return packed;
}

PeerInfo PeerInfo::unpack(std::span<const std::byte> packed) {
  const auto take = [&packed](std::size_t bytes) {
    return std::exchange(packed, packed.subspan(bytes)).first(bytes);
  };
  Header header{};
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  return {header.facts, take(header.address_bytes), as_text(take(header.settings_bytes)),
          as_text(take(header.complaints_bytes))};
}

std::string shared_settings(const Settings& settings, std::string_view provider) {
  std::string text = fmt::format("{}={}\n", version_name, UCG_VERSION);
  if (!provider.empty()) text += fmt::format("{}={}\n", provider_name, provider);
  if (!settings.rules_checksum.empty())
    text += fmt::format("{}={}\n", checksum_name, settings.rules_checksum);
  for (const Setting& setting : settings.listing)
    if (setting.must_agree && setting.value != setting.default_value)
      text += fmt::format("{}={}\n", setting.variable, shortened(setting.value));
  return text;
}

std::string describe_different_settings(std::span<const PeerInfo> infos, const Settings& own) {
  const auto other = std::ranges::find_if(
      infos, [&](const PeerInfo& info) { return info.settings != infos.front().settings; });
  if (other == infos.end()) return {};

  const auto difference = [&](std::string_view name, std::string_view otherwise) {
    const std::string_view first = value_in(infos.front().settings, name, otherwise);
    const std::string_view second = value_in(other->settings, name, otherwise);
    if (first == second) return std::string();
    return fmt::format("{} is {} on rank 0 but {} on rank {}", name, first, second,
                       other - infos.begin());
  };
  for (const Setting& setting : own.listing)
    if (const std::string text = difference(setting.variable, setting.default_value); !text.empty())
      return fmt::format(
          "{}. Give all ranks the same value: Open MPI forwards a variable to other hosts only "
          "with `mpirun -x {}`, and each host reads its own ucx.conf",
          text, setting.variable);
  if (const std::string text = difference(checksum_name, ""); !text.empty())
    return text +
           ". Give all ranks the same files for UCX_BUILTIN_RULES, and the same PGMPI_ variables";
  if (const std::string text = difference(provider_name, ""); !text.empty())
    return text + ". Give all ranks the same FI_PROVIDER";
  return difference(version_name, "") + ". Install the same UCG on all hosts";
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

}  // namespace ucg
