// Shows the other processes of a machine that this one's context still exists.
//
// It is the name of an abstract socket that accepts nothing. The kernel frees the name as soon as
// the process dies, even if that leaves a zombie, and there is no file to be left behind.
#pragma once

#include <cstdint>

#include "util/descriptor.hpp"
#include "util/random_id.hpp"

namespace ucg {

class LivenessSocket {
 public:
  // Any user can see the name, so it has nothing to do with the process's id.
  explicit LivenessSocket(std::uint64_t name = random_id());

  std::uint64_t name() const { return name_; }
  // Equal for the sockets of a machine that can see each other; 0 if this one could not be bound.
  std::uint64_t scope() const { return scope_; }
  // False also if there is no telling.
  static bool is_closed(std::uint64_t name) { return LivenessSocket(name).scope_ != 0; }

 private:
  std::uint64_t name_;
  Descriptor socket_;
  std::uint64_t scope_ = 0;
};

}  // namespace ucg
