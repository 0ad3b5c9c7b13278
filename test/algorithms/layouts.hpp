// Layouts for tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "topo/layout.hpp"

namespace ucg::test {

// Consecutive ranks fill each socket in turn.
inline Layout regular(std::uint32_t nodes, std::uint32_t sockets, std::uint32_t per_socket,
                      std::uint32_t oversubscription = 1) {
  std::vector<Place> places;
  for (std::uint32_t socket = 0; socket < nodes * sockets; ++socket)
    places.insert(places.end(), per_socket,
                  {socket / sockets, static_cast<std::int32_t>(socket % sockets)});
  return Layout(places, oversubscription);
}

inline Layout placed(std::initializer_list<Place> places) { return Layout(std::vector(places)); }

}  // namespace ucg::test
