#include "transport/shm/doorbell.hpp"

#include <memory>

#include "transport/abstract_socket.hpp"
#include "util/random_id.hpp"

namespace ucg {

Doorbell::Doorbell(Sign& sign) : sign_(*std::construct_at(&sign, 0, random_id(), false)) {}

void Doorbell::open() {
  if (socket_) return;
  Descriptor made(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (made && bind(made.get(), AbstractAddress(sign_.name).get(), AbstractAddress::length) == 0)
    socket_ = std::move(made);
}

bool Doorbell::take_rings() {
  open();
  bool has_rung = false;
  while (socket_.consume()) has_rung = true;
  return has_rung;
}

bool Doorbell::listen() {
  if (!take_rings() && sign_.sleep != 0) return false;
  sign_.sleep = ++sleeps_;
  return true;
}

void Doorbell::listen_for_notices() {
  sign_.sleep = 0;
  take_rings();
  sign_.awaits_notices = true;
}

// If the neighbour's queue is full, it has been woken already.
std::uint64_t Doorbell::ring(const Sign& neighbor) {
  const std::uint64_t sleep = neighbor.sleep;
  open();
  const char ring = 0;
  if (socket_)
    sendto(socket_.get(), &ring, sizeof ring, MSG_NOSIGNAL, AbstractAddress(neighbor.name).get(),
           AbstractAddress::length);
  return sleep;
}

}  // namespace ucg
