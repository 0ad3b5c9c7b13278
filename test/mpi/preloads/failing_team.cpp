// A component whose team waits for good, unless TEAM_FAILS_IN names a step at which to fail.

#include <ucg/component.h>

#include <chrono>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

using namespace std::chrono_literals;

const ucg_team_params_t* members = nullptr;
std::chrono::steady_clock::time_point began;

bool has(const char* variable, std::string_view value) {
  const char* text = std::getenv(variable);
  return text != nullptr && text == value;
}

ucs_status_t create_team(const ucg_team_params_t* params, void** team) {
  members = params;
  began = std::chrono::steady_clock::now();
  *team = &began;
  return has("TEAM_FAILS_IN", "create") ? UCS_ERR_IO_ERROR : UCS_INPROGRESS;
}

ucs_status_t test(void* /*team*/) {
  if (has("TEAM_FAILS_IN", "test")) return UCS_ERR_IO_ERROR;
  if (has("TEAM_FAILS_IN", "late_test") || has("TEAM_FAILS_IN", "before_allgather"))
    return std::chrono::steady_clock::now() < began + 300ms ? UCS_INPROGRESS : UCS_ERR_IO_ERROR;
  if (has("TEAM_FAILS_IN", "last_allgather")) {
    char nothing = 0;
    members->allgather(&nothing, &nothing, 0, members->arg);
    return UCS_ERR_IO_ERROR;
  }
  if (!has("TEAM_GATHERS", "1")) return UCS_INPROGRESS;
  std::vector<uint32_t> ranks(members->size);
  return members->allgather(&members->rank, ranks.data(), sizeof members->rank, members->arg);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const ucg_component_t ucg_component = {
    .version = UCG_COMPONENT_VERSION,
    .create_team = create_team,
    .destroy_team = [](void*) {},
    .test = test};
