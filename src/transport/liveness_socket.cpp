#include "transport/liveness_socket.hpp"

#include "transport/abstract_socket.hpp"
#include "transport/namespaces.hpp"

namespace ucg {

LivenessSocket::LivenessSocket(std::uint64_t name)
    : name_(name), socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (socket_ && bind(socket_.get(), AbstractAddress(name).get(), AbstractAddress::length) == 0)
    scope_ = namespace_id("net");
}

}  // namespace ucg
