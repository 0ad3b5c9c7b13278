#include "transport/ucp/variables.hpp"

#include <fmt/core.h>
#include <ucp/api/ucp.h>
#include <ucs/config/parser.h>

#include <memory>

#include "util/error.hpp"

namespace ucg {
namespace {

// The parser's structs and signatures change between versions that share a soname.
void require_same_ucx() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  if (major != UCP_API_MAJOR || minor != UCP_API_MINOR)
    throw Error(UCS_ERR_NOT_IMPLEMENTED,
                fmt::format("this UCG was built for UCX {}.{}, but UCX {}.{} is loaded; rebuild it "
                            "against the UCX that the program uses",
                            UCP_API_MAJOR, UCP_API_MINOR, major, minor));
}

}  // namespace

std::vector<std::string> read_variables(const char* prefix, const char* table_prefix,
                                        std::span<const Variable> variables) {
  require_same_ucx();
  // All are strings to UCX, which would otherwise complain of a bad value on every rank.
  std::vector<ucs_config_field_t> fields;
  for (const Variable& variable : variables)
    fields.push_back({variable.name.c_str(), variable.default_value.c_str(), variable.help.c_str(),
                      fields.size() * sizeof(char*), UCS_CONFIG_TYPE_STRING});
  fields.push_back({});

  std::vector<char*> values(variables.size());
#if UCP_API_MINOR >= 15
  ucs_config_global_list_entry_t table{"UCG", table_prefix, fields.data(),
                                       values.size() * sizeof(char*)};
  const ucs_status_t status = ucs_config_parser_fill_opts(values.data(), &table, prefix, 0);
#else
  const ucs_status_t status =
      ucs_config_parser_fill_opts(values.data(), fields.data(), prefix, table_prefix, 0);
#endif
  check(status, "read UCX's variables");
  const auto release = [&](char** it) { ucs_config_parser_release_opts(it, fields.data()); };
  const std::unique_ptr<char*, decltype(release)> owned(values.data(), release);
  return {values.begin(), values.end()};
}

}  // namespace ucg
