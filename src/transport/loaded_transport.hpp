// A library that carries messages in UCP's stead. It comes from a module, loaded when asked for.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "transport/transfer.hpp"

namespace ucg {

// Outlives its endpoints and their transfers.
class LoadedTransport {
 public:
  virtual ~LoadedTransport() = default;

  // Two processes can talk only if this is the same on both.
  virtual std::string provider() const = 0;
  virtual bool has_rdma() const = 0;
  virtual bool reaches_other_hosts() const = 0;
  virtual std::vector<std::byte> address() const = 0;
  virtual const TransportLimits& limits() const = 0;

  virtual std::unique_ptr<Endpoint> connect(std::span<const std::byte> address) = 0;
  // Returns whether anything happened.
  virtual bool progress() = 0;
  // As the Worker's. The descriptor is negative if the provider has none.
  virtual bool arm() = 0;
  virtual int descriptor() const = 0;
};

// What a module exports, under the name ucg_transport_module. It is private to one build.
struct TransportModule {
  const char* version;
  std::unique_ptr<LoadedTransport> (*open)(PacketHandler& handler);
};

// Throws Error if the module is missing, or libfabric has no provider that will do.
std::unique_ptr<LoadedTransport> open_libfabric(PacketHandler& handler);

}  // namespace ucg
