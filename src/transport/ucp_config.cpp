#include "transport/ucp_config.hpp"

#include <ucp/api/ucp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "transport/error.hpp"

namespace ucg {
namespace {

ucp_config_t* read_config() {
  ucp_config_t* config = nullptr;
  check(ucp_config_read("UCG", nullptr, &config), "read UCP's settings");
  return config;
}

// The value of UCX_TLS. UCP tells it only by printing.
std::string chosen_transports(const ucp_config_t* config) {
  char* text = nullptr;
  std::size_t length = 0;
  std::FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  ucp_config_print(config, stream, nullptr, UCS_CONFIG_PRINT_CONFIG);
  std::fclose(stream);
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  const std::string_view from = std::strchr(std::strstr(text, "UCX_TLS="), '=') + 1;
  return std::string(from.substr(0, from.find('\n')));
}

bool user_has_set(const std::string& name) {
  return std::getenv(("UCX_" + name).c_str()) != nullptr ||
         std::getenv(("UCG_UCX_" + name).c_str()) != nullptr;
}

}  // namespace

UcpConfig::UcpConfig(bool has_rdma_device, bool detects_failures)
    : config_(read_config(), ucp_config_release) {
  const std::string chosen = chosen_transports(handle());
  forbids_ = chosen == "all" || chosen.starts_with('^');
  std::istringstream list(chosen == "all" ? "" : chosen.substr(forbids_ ? 1 : 0));
  for (std::string name; std::getline(list, name, ',');) listed_.push_back(name);
  // Or UCX would warn of the unused settings.
  if (allows({"tcp"})) tune_for_tcp(has_rdma_device, detects_failures);
}

std::vector<std::string> UcpConfig::transports_to_try() const {
  // POSIX's is no faster than SysV's, and /dev/shm is often small or full.
  const bool spares_posix = forbids_ && allows_shared_memory();
  std::vector<std::string> lists = {spares_posix ? without({"posix"}) : without({})};
  for (const std::string& list :
       {without({"posix"}), without({"sysv"}), without({"posix", "sysv"})})
    if (!list.empty() && std::ranges::count(lists, list) == 0) lists.push_back(list);
  return lists;
}

void UcpConfig::set(const std::string& name, const std::string& value) {
  check(ucp_config_modify(config_.get(), name.c_str(), value.c_str()), "configure UCP");
}

// A listed name may be longer, as rc_verbs is.
bool UcpConfig::allows(std::initializer_list<std::string_view> names) const {
  return forbids_ != std::ranges::any_of(names, [this](std::string_view name) {
           return std::ranges::any_of(listed_, [name](auto& it) { return it.starts_with(name); });
         });
}

std::string UcpConfig::without(std::initializer_list<std::string_view> names) const {
  std::vector<std::string> kept = listed_;
  if (forbids_) {
    kept.insert(kept.end(), names.begin(), names.end());
  } else if (names.size() > 0) {
    const auto is_alias = [](auto& it) { return it == "sm" || it == "shm" || it == "mm"; };
    if (std::erase_if(kept, is_alias) > 0) kept.insert(kept.end(), {"posix", "sysv"});
    for (const std::string_view name : names) std::erase(kept, name);
  }
  std::string list;
  for (const std::string& name : kept) list += (list.empty() ? "" : ",") + name;
  return forbids_ ? '^' + list : list;
}

void UcpConfig::tune_for_tcp(bool has_rdma_device, bool detects_failures) {
  const std::string prefix = UCP_API_MINOR >= 17 ? "TCP_" : "";
  // Or connecting over a cut link would block for minutes, whatever the time limit.
  if (detects_failures && !user_has_set("TCP_CONN_NB")) set(prefix + "CONN_NB", "y");
  // UCX's small segments cost 2x over TCP. A segment holds a header too,
  // so at exactly 32K a power of two would need one more system call for its last few bytes.
  if (!user_has_set("TCP_TX_SEG_SIZE") && !user_has_set("TCP_RX_SEG_SIZE")) {
    set(prefix + "TX_SEG_SIZE", "33K");
    set(prefix + "RX_SEG_SIZE", "33K");
  }
  if (has_rdma_device && allows({"ib", "rc", "dc", "ud"})) return;
  // A copied send can end with its tail still in UCX's buffer, and a rank that leaves a collective
  // need not come back to push it on. A zero-copy send ends only when the kernel has it all.
  if (!user_has_set("ZCOPY_THRESH")) set("ZCOPY_THRESH", "1");
}

}  // namespace ucg
