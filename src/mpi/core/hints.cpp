#include "mpi/core/hints.hpp"

#include <ucg/ucg.h>

#include <array>

#include "mpi/core/call.hpp"
#include "mpi/core/error.hpp"

namespace ucg::mpi {
namespace {

constexpr auto every_collective = [] {
  std::array<ucg_collective_t, UCG_COLLECTIVE_LAST> all = {};
  for (size_t index = 0; index < all.size(); ++index)
    all[index] = static_cast<ucg_collective_t>(index);
  return all;
}();

// Open MPI owns the strings, and replaces them on a write through MPI_T.
std::array<char*, UCG_COLLECTIVE_LAST> variables = {};

std::string setting_name(ucg_collective_t collective) {
  return std::string(name_of(collective)) + "_algorithm";
}

std::string info_key(ucg_collective_t collective) { return "ucg_" + setting_name(collective); }

}  // namespace

std::optional<ucg_collective_t> collective_of_key(std::string_view key) {
  for (const ucg_collective_t collective : every_collective) {
    if (key == info_key(collective)) return collective;
  }
  return std::nullopt;
}

HintStrings read_info(MPI_Info info, HintStrings hints) {
  if (info == MPI_INFO_NULL) return hints;
  std::array<char, MPI_MAX_INFO_VAL + 1> value = {};
  for (const ucg_collective_t collective : every_collective) {
    int found = 0;
    check(
        PMPI_Info_get(info, info_key(collective).c_str(), MPI_MAX_INFO_VAL, value.data(), &found));
    if (found) hints[collective] = value.data();
  }
  return hints;
}

void register_variables() {
  if (abi != Abi::openmpi) return;
  // Versions 4 and 5 export this alike.
  const auto add =
      host_function<int(const char* project, const char* framework, const char* component,
                        const char* name, const char* help, int type, void* choices, int bind,
                        int flags, int level, int scope, void* storage)>("mca_base_var_register");
  constexpr int string_type = 5;
  constexpr int settable = 0x04;
  constexpr int leaves_with_component = 0x40;
  constexpr int for_all_users = 2;
  constexpr int equal_on_all_ranks = 6;
  for (const ucg_collective_t collective : every_collective) {
    add("ompi", "coll", "ucg", setting_name(collective).c_str(),
        "The algorithm on communicators made from now on: an id, a name (see "
        "ucg_info), auto or host",
        string_type, nullptr, 0, settable | leaves_with_component, for_all_users,
        equal_on_all_ranks, static_cast<void*>(&variables[collective]));
  }
}

HintStrings read_variables() {
  HintStrings hints;
  for (const ucg_collective_t collective : every_collective) {
    const char* value = variables[collective];
    if (value != nullptr && *value != '\0') hints[collective] = value;
  }
  return hints;
}

}  // namespace ucg::mpi
