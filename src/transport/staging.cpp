#include "transport/staging.hpp"

#include <algorithm>

#include "datatype/copy_bytes.hpp"

#include "util/error.hpp"

namespace ucg {

template <typename Step>
void Staging::attempt(Stage& stage, Step step) {
  try {
    if (!stage.failed) step();
  } catch (const Error& error) {
    if (!is_loss_of_peer(error.status())) throw;
    stage.failed = stage.endpoint->broken = true;
  }
}

Transfer Staging::send(Endpoint& endpoint, const PacketHeader& header,
                       std::span<const std::byte> data, bool offers) {
  Stage& stage = take(endpoint, data.size());
  Transfer staged(*this, &stage);
  copy_bytes(stage.copy.data(), data);
  attempt(stage, [&] {
    stage.transfer = endpoint.send(header, std::span(stage.copy).first(data.size()), offers);
  });
  return staged;
}

Transfer Staging::fetch(Endpoint& endpoint, Offer& offer, std::byte* into) {
  Stage& stage = take(endpoint, offer.bytes());
  Transfer staged(*this, &stage);
  stage.target = {into, offer.bytes()};
  attempt(stage, [&] { stage.transfer = endpoint.fetch(offer, stage.copy.data()); });
  return staged;
}

Staging::Stage& Staging::take(Endpoint& endpoint, std::size_t bytes) {
  for (auto next = given_up_.begin(); next != given_up_.end();) {
    const auto stage = next++;
    if (!stage->transfer.over()) continue;
    stage->transfer = {};
    spare_.splice(spare_.begin(), given_up_, stage);
  }
  if (spare_.empty()) spare_.emplace_front();
  Stage& stage = spare_.front();
  if (stage.copy.size() < bytes) stage.copy = std::vector<std::byte>(bytes + bytes / 4);
  stage.endpoint = &endpoint;
  stage.target = {};
  stage.failed = endpoint.broken;
  stage.position = spare_.begin();
  in_use_.splice(in_use_.begin(), spare_, stage.position);
  return stage;
}

bool Staging::test(void* request) {
  Stage& stage = *static_cast<Stage*>(request);
  bool ended = false;
  attempt(stage, [&] { ended = stage.transfer.finished(); });
  if (ended) copy_bytes(stage.target.data(), {stage.copy.data(), stage.target.size()});
  return ended;
}

void Staging::release(void* request) noexcept {
  Stage& stage = *static_cast<Stage*>(request);
  const bool over = stage.transfer.over();
  if (over) stage.transfer = {};
  std::list<Stage>& home = over ? spare_ : given_up_;
  home.splice(home.begin(), in_use_, stage.position);
}

}  // namespace ucg
