#pragma once

#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace ucg {

// Never 0.
inline std::uint64_t random_id() {
  std::uint64_t id = 0;
  if (getentropy(&id, sizeof id) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot get a random number");
  return id | 1U;
}

}  // namespace ucg
