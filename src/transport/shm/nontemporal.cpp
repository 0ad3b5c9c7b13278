// Highway compiles this file once for each target, by including it again.
#include <algorithm>

#include "transport/shm/copy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "transport/shm/nontemporal.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ucg::HWY_NAMESPACE {

void stream(std::byte* to, std::span<const std::byte> from) {
  namespace hn = hwy::HWY_NAMESPACE;
  // Only whole lines gain by it.
  constexpr std::size_t line = 64;
  if (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128) {
    copy_bytes(to, from);
    return;
  }
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % line, from.size());
  const std::size_t end = from.size() - (from.size() - head) % line;
  const hn::CappedTag<std::uint8_t, line> bytes;
  const auto* source = reinterpret_cast<const std::uint8_t*>(from.data());
  auto* target = reinterpret_cast<std::uint8_t*>(to);

  copy_bytes(to, from.first(head));
  for (std::size_t start = head; start < end; start += line)
    for (std::size_t at = 0; at < line; at += hn::Lanes(bytes))
      hn::Stream(hn::LoadU(bytes, source + start + at), bytes, target + start + at);
  copy_bytes(to + end, from.subspan(end));
  hwy::FlushStream();
}

}  // namespace ucg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ucg {

HWY_EXPORT(stream);

void copy_nontemporal(std::byte* to, std::span<const std::byte> from) {
  HWY_DYNAMIC_DISPATCH(stream)(to, from);
}

}  // namespace ucg
#endif
