#include "transport/liveness_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "transport/namespaces.hpp"

namespace ucg {

LivenessSocket::LivenessSocket(std::uint64_t name)
    : name_(name), socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ucg-%" PRIx64, name);
  if (socket_ >= 0 &&
      bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    scope_ = namespace_id("net");
}

LivenessSocket::~LivenessSocket() {
  if (socket_ >= 0) close(socket_);
}

}  // namespace ucg
