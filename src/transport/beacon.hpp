// Shows the other processes of a machine that this one's context still exists.
//
// It is the name of an abstract socket that accepts nothing. The kernel frees the name as soon as
// the process dies, even if that leaves a zombie, and there is no file to be left behind.
#pragma once

#include <cstdint>

namespace ucg {

class Beacon {
 public:
  explicit Beacon(std::uint64_t id);
  Beacon(const Beacon&) = delete;
  Beacon& operator=(const Beacon&) = delete;
  ~Beacon();

  // Equal for the beacons of a machine that can see each other; 0 if this one could not be lit.
  std::uint64_t scope() const;
  // False also if there is no telling.
  static bool is_out(std::uint64_t id) { return Beacon(id).lit_; }

 private:
  int socket_;
  bool lit_ = false;
};

}  // namespace ucg
