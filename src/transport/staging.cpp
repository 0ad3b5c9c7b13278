#include "transport/staging.hpp"

#include <algorithm>

#include "transport/error.hpp"

namespace ucg {

template <typename Step>
void Staging::attempt(Stage& stage, Step step) {
  try {
    step();
  } catch (const Error& error) {
    if (!is_loss_of_peer(error.status())) throw;
    stage.failed = stage.endpoint->broken = true;
  }
}

Transfer Staging::send(Endpoint& endpoint, TagPair tags, std::span<const std::byte> data,
                       bool confirmed) {
  Stage& stage = take(endpoint, data.size());
  Transfer staged(*this, &stage);
  std::ranges::copy(data, stage.copy.begin());
  stage.failed = endpoint.broken;
  if (!stage.failed)
    attempt(stage, [&] {
      stage.transfer = endpoint.send(tags, std::span(stage.copy).first(data.size()), confirmed);
    });
  return staged;
}

Transfer Staging::receive(Endpoint& endpoint, TagPair tags, std::span<std::byte> into) {
  Stage& stage = take(endpoint, into.size());
  Transfer staged(*this, &stage);
  stage.target = into;
  attempt(stage, [&] {
    stage.transfer = endpoint.receive(tags, std::span(stage.copy).first(into.size()));
  });
  return staged;
}

Staging::Stage& Staging::take(Endpoint& endpoint, std::size_t bytes) {
  given_up_.remove_if([](Stage& stage) { return stage.transfer.over(); });
  if (spare_.empty()) spare_.emplace_front();
  Stage& stage = spare_.front();
  if (stage.copy.size() < bytes) stage.copy = std::vector<std::byte>(bytes + bytes / 4);
  stage.endpoint = &endpoint;
  stage.target = {};
  stage.failed = false;
  stage.position = spare_.begin();
  in_use_.splice(in_use_.begin(), spare_, stage.position);
  return stage;
}

bool Staging::test(void* request) {
  Stage& stage = *static_cast<Stage*>(request);
  bool ended = false;
  if (!stage.failed) attempt(stage, [&] { ended = stage.transfer.finished(); });
  if (ended) std::copy_n(stage.copy.begin(), stage.target.size(), stage.target.begin());
  return ended;
}

void Staging::cancel(void* request) noexcept { static_cast<Stage*>(request)->transfer.cancel(); }

void Staging::release(void* request) noexcept {
  Stage& stage = *static_cast<Stage*>(request);
  const bool over = stage.transfer.over();
  if (over) stage.transfer = {};
  std::list<Stage>& home = over ? spare_ : given_up_;
  home.splice(home.begin(), in_use_, stage.position);
}

}  // namespace ucg
