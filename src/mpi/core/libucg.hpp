// The C API. It is loaded once the MPI has started, and so finds the UCX that the MPI brings.
#pragma once

#include <ucg/ucg.h>

#include <string>

namespace ucg::mpi {

// clang-format off
#define UCG_API_FUNCTIONS(X)                                                                      \
  X(claim_settings) X(read_setting) X(context_create) X(context_destroy) X(context_write_report)  \
  X(context_allow_threads) X(context_progress) X(context_has_device_memory)                       \
  X(context_is_device_memory) X(context_record_host_call) X(group_create) X(group_destroy)        \
  X(group_set_algorithm) X(group_agree) X(group_last_algorithm) X(collective_run)                 \
  X(collective_start) X(collective_init) X(collective_skip) X(request_start) X(request_free)   \
  X(group_set_neighbors) X(datatype_create) X(datatype_destroy) X(context_unfinished) X(request_wait) \
  X(context_time_host_call) X(group_summarize) X(rules_pack)
// clang-format on

struct LibUcg {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name
#define UCG_POINTER(name) decltype(&ucg_##name) name;
  UCG_API_FUNCTIONS(UCG_POINTER)
#undef UCG_POINTER

  // Throws std::runtime_error with the loader's reason.
  void load();

  // As ucg_read_setting gives it.
  std::string setting(const char* name) const;
};

inline LibUcg libucg;

// That of UCG's libraries, with its closing slash.
std::string library_folder();

}  // namespace ucg::mpi
