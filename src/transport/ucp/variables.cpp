#include "transport/ucp/variables.hpp"

#include <ucp/api/ucp.h>

#include <array>

#include "util/error.hpp"

// Declared here, since its header holds for one version only.
extern "C" ucs_status_t ucs_config_parser_fill_opts(void* options, const void* table,
                                                    const char* prefix, const char* table_prefix,
                                                    int ignore_errors);

namespace ucg {
namespace {

// Versions differ in the size of a field. So a table holds one, and then zeros.
struct Field {
  const char* name;
  const char* default_value;
  const char* help;
  std::size_t offset;
  int (*read)(const char* text, void* value, const void* argument);
  void* write = nullptr;
  void* clone = nullptr;
  void (*release)(void* value, const void* argument);
  std::array<void*, 32> zeros{};
};

// From UCX 1.15 on, this takes the place of the fields and their prefix.
struct Table {
  const char* name;
  const char* prefix;
  const Field* fields;
  std::size_t size;
  std::array<void*, 8> zeros{};
};

int store(const char* text, void* value, const void* /*argument*/) noexcept {
  try {
    *static_cast<std::string*>(value) = text;
    return 1;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

}  // namespace

unsigned ucx_minor_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return minor;
}

std::string read_variable(const char* prefix, const char* table_prefix, const std::string& name) {
  const Field field{name.c_str(), "", "", 0, store, {}, {}, [](void*, const void*) {}};
  std::string value;
  Table table{"UCG", table_prefix, &field, sizeof(std::string)};
  check(ucx_minor_version() >= 15
            ? ucs_config_parser_fill_opts(&value, &table, prefix, nullptr, 0)
            : ucs_config_parser_fill_opts(&value, &field, prefix, table_prefix, 0),
        "read UCX's variables");
  return value;
}

}  // namespace ucg
