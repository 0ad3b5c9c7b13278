// How failures travel inside the engine, on their way to a status at the C API.
#pragma once

#include <ucs/type/status.h>

#include <stdexcept>
#include <string>

namespace ucg {

class Error : public std::runtime_error {
 public:
  Error(ucs_status_t status, const std::string& what) : runtime_error(what), status_(status) {}

  ucs_status_t status() const { return status_; }

 private:
  ucs_status_t status_;
};

// Fails one call on one member, and leaves its group usable.
class CallError : public Error {
 public:
  using Error::Error;
};

// Throws if UCX failed at `doing`.
inline void check(ucs_status_t status, const char* doing) {
  if (status != UCS_OK)
    throw Error(status, std::string("cannot ") + doing + ": " + ucs_status_string(status));
}

// Whether a transport fails in this way when the peer has died or is cut off.
inline bool is_loss_of_peer(ucs_status_t status) {
  return status == UCS_ERR_CONNECTION_RESET || status == UCS_ERR_NOT_CONNECTED ||
         status == UCS_ERR_UNREACHABLE || status == UCS_ERR_CANCELED || UCS_IS_LINK_ERROR(status) ||
         UCS_IS_ENDPOINT_ERROR(status);
}

}  // namespace ucg
