// Names for sockets that leave no file behind.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cinttypes>
#include <cstdio>

namespace ucg {

class AbstractAddress {
 public:
  static constexpr socklen_t length = sizeof(sockaddr_un);

  explicit AbstractAddress(std::uint64_t name) {
    std::snprintf(address_.sun_path + 1, sizeof address_.sun_path - 1, "ucg-%" PRIx64, name);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
};

}  // namespace ucg
