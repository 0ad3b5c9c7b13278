#include "transport/beacon.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "transport/namespaces.hpp"

namespace ucg {

Beacon::Beacon(std::uint64_t id) : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un name{.sun_family = AF_UNIX};
  std::snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "ucg-%" PRIx64, id);
  lit_ = socket_ >= 0 && bind(socket_, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0;
}

Beacon::~Beacon() {
  if (socket_ >= 0) close(socket_);
}

std::uint64_t Beacon::scope() const { return lit_ ? namespace_id("net") : 0; }

}  // namespace ucg
