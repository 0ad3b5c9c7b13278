// A stand-in for CUDA's driver and for HIP, under either's file name. It calls some pages device
// memory, and can make them fault on any access but its own copies.

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

namespace {

constexpr int invalid_value = 1;

std::vector<std::span<std::byte>> device_pages;
int usual_protection = PROT_NONE;
int copies = 0;

void protect(int protection) {
  for (const auto pages : device_pages)
    if (mprotect(pages.data(), pages.size(), protection) != 0) std::abort();
}

int get_attribute(void* value, int attribute, const void* address) {
  constexpr int memory_type = 2;
  constexpr unsigned on_device = 2;
  const auto holds = [address](std::span<std::byte> pages) {
    return address >= pages.data() && address < pages.data() + pages.size();
  };
  if (attribute != memory_type || std::ranges::none_of(device_pages, holds)) return invalid_value;
  *static_cast<unsigned*>(value) = on_device;
  return 0;
}

int copy(void* to, const void* from, std::size_t bytes) {
  ++copies;
  protect(PROT_READ | PROT_WRITE);
  std::memcpy(to, from, bytes);
  protect(usual_protection);
  return 0;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void fake_device_claim(std::byte* pages, std::size_t bytes, bool faults) {
  device_pages.emplace_back(pages, bytes);
  usual_protection = faults ? PROT_NONE : PROT_READ | PROT_WRITE;
  protect(usual_protection);
}

void fake_device_release_all() {
  protect(PROT_READ | PROT_WRITE);
  device_pages.clear();
}

int fake_device_copies() { return copies; }

int cuPointerGetAttribute(void* value, int attribute, const void* address) {
  return get_attribute(value, attribute, address);
}
int cuMemcpy(void* to, const void* from, std::size_t bytes) { return copy(to, from, bytes); }

int hipPointerGetAttribute(void* value, int attribute, const void* address) {
  return get_attribute(value, attribute, address);
}
int hipMemcpy(void* to, const void* from, std::size_t bytes, int direction) {
  constexpr int by_addresses = 4;
  return direction == by_addresses ? copy(to, from, bytes) : invalid_value;
}
}
#pragma GCC visibility pop
