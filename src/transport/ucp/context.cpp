#include "transport/ucp/context.hpp"

#include <ucp/api/ucp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "topo/layout.hpp"
#include "transport/ucp/variables.hpp"
#include "util/error.hpp"

namespace ucg {
namespace {

// Empty unless the environment or ucx.conf sets it.
std::string chosen(const char* name) { return read_variable("UCG_UCX_", "", name); }

void set(ucp_config_t* config, const std::string& name, const std::string& value) {
  check(ucp_config_modify(config, name.c_str(), value.c_str()), "configure UCP");
}

void tune_for_tcp(ucp_config_t* config, bool detects_failures) {
  const std::string prefix = ucx_minor_version() >= 17 ? "TCP_" : "";
  // Or connecting over a cut link would block for minutes, whatever the time limit.
  if (detects_failures && chosen("TCP_CONN_NB").empty()) set(config, prefix + "CONN_NB", "y");
  // UCX's small segments cost 2x over TCP. A segment holds a packet and its headers.
  if (chosen("TCP_TX_SEG_SIZE").empty() && chosen("TCP_RX_SEG_SIZE").empty())
    for (const char* name : {"TX_SEG_SIZE", "RX_SEG_SIZE"})
      set(config, prefix + name, std::to_string(tcp_packet_bytes + 1024));
  // A copied send can end with its tail still in UCX's buffer, and a rank that leaves a collective
  // need not come back to push it on. A zero-copy send ends only when the kernel has it all.
  if (chosen("ZCOPY_THRESH").empty()) set(config, "ZCOPY_THRESH", "1");
}

ucp_context_h start(const ucp_config_t* config, const UcpContext::Options& options) {
  // Without TAG, WAKEUP rules out no transport.
  const ucp_params_t params{.field_mask = UCP_PARAM_FIELD_FEATURES |
                                          UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                                          UCP_PARAM_FIELD_ESTIMATED_NUM_PPN,
                            .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP,
                            .estimated_num_eps = std::max(options.job_size, 1U),
                            .estimated_num_ppn = std::max(options.ranks_on_node, 1U)};
  ucp_context_h context = nullptr;
  check(ucp_init(&params, config, &context), "start UCP");
  return context;
}

// UCP tells them only by printing.
std::vector<std::string> resources_of(ucp_context_h context) {
  char* text = nullptr;
  std::size_t length = 0;
  std::FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  ucp_context_print_info(context, stream);
  std::fclose(stream);
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  std::istringstream lines(text);
  std::vector<std::string> resources;
  for (std::string line; std::getline(lines, line);)
    if (line.find(" resource ") != std::string::npos)
      resources.push_back(line.substr(line.rfind(' ') + 1));
  return resources;
}

bool has_any(const std::vector<std::string>& names, std::initializer_list<const char*> beginnings) {
  return std::ranges::any_of(beginnings, [&](const char* beginning) {
    return std::ranges::any_of(names, [=](auto& name) { return name.starts_with(beginning); });
  });
}

}  // namespace

TransportList::TransportList() {
  std::string value = chosen("TLS");
  if (value.empty() || value == "all") value = "^";
  forbids_ = value.starts_with('^');
  std::istringstream list(value.substr(forbids_ ? 1 : 0));
  for (std::string name; std::getline(list, name, ',');) listed_.push_back(name);
}

bool TransportList::allows_shared_memory() const {
  if (!forbids_) return has_any(listed_, {"sm", "shm", "mm", "sysv", "posix", "xpmem"});
  return !has_any(listed_, {"sm", "shm", "mm"}) &&
         !(has_any(listed_, {"sysv"}) && has_any(listed_, {"posix"}));
}

std::vector<std::string> TransportList::values_to_try() const {
  // POSIX's is no faster than SysV's, and /dev/shm is often small or full.
  const bool spares_posix = forbids_ && !has_any(listed_, {"sm", "shm", "mm", "sysv", "posix"});
  std::vector<std::string> lists = {spares_posix ? without({"posix"}) : without({})};
  for (const std::string& list :
       {without({"posix"}), without({"sysv"}), without({"posix", "sysv"})})
    if (!list.empty() && std::ranges::count(lists, list) == 0) lists.push_back(list);
  return lists;
}

std::string TransportList::without(std::initializer_list<std::string_view> names) const {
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

UcpContext::UcpContext(const std::string& transports, const Options& options)
    : context_(nullptr, ucp_cleanup) {
  ucp_config_t* read = nullptr;
  check(ucp_config_read("UCG", nullptr, &read), "read UCP's settings");
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(read, ucp_config_release);
  set(config.get(), "TLS", transports);
  context_.reset(start(config.get(), options));
  resources_ = resources_of(handle());
  has_rdma_ = has_any(resources_, {"rc_", "dc_", "ud_", "srd/", "ugni_"});
  if (has_rdma_ || !has_any(resources_, {"tcp/"})) return;

  // Only a context knows its devices. With no RDMA device to open, another is quick to make.
  tune_for_tcp(config.get(), options.detects_failures);
  context_.reset(start(config.get(), options));
}

bool UcpContext::reaches_other_hosts() const { return has_rdma_ || has_any(resources_, {"tcp/"}); }

std::size_t UcpContext::tcp_cards() const {
  return std::ranges::count_if(
      resources_, [](const std::string& it) { return it.starts_with("tcp/") && it != "tcp/lo"; });
}

}  // namespace ucg
