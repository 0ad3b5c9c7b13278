#include "ucg/plugin/component_team.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "ucg/context.hpp"
#include "ucg/plugin/loader.hpp"
#include "ucg/waiter.hpp"
#include "util/error.hpp"
#include "util/log.hpp"
#include "util/process_state.hpp"

namespace ucg {
namespace {

constexpr std::size_t most_answers_kept = 4096;
constexpr std::chrono::milliseconds time_between_votes{100};

}  // namespace

ComponentTeam::ComponentTeam(Group& group, ComponentId id)
    : group_(group), params_{group.rank(), group.size(), allgather, this} {
  std::string problem = "it failed on another rank";
  try {
    create_team(id);
  } catch (const std::exception& error) {
    if (creating_) problem = error.what();
    vote_on_team(Vote::failed);
  }
  if (std::exchange(creating_, false)) return;
  team_.reset();
  if (group.context().settings().fallback != FallbackMode::quiet)
    group.context().say_once(fmt::format("cannot use the component {}: {}", name_of(id), problem),
                             group.rank() == 0);
}

void ComponentTeam::create_team(ComponentId id) {
  Context& context = group_.context();
  if (context.detects_failures())
    throw Error(UCS_ERR_UNSUPPORTED,
                "its calls could not be watched for failures, as is asked for");
  const ucg_component_t& component = load_component(id, context.settings().plugin);
  // A member whose team needs no allgather would otherwise wait for one that never came this far.
  if (!vote_on_team(Vote::gathering)) return;
  component_ = &component;
  void* team = nullptr;
  const ProcessStateGuard guard;  // UCC loads its own modules now.
  ucs_status_t status = component.create_team(&params_, &team);
  team_ = {team, component.destroy_team};
  while (status == UCS_INPROGRESS) {
    status = work_on_team();
    if (status == UCS_INPROGRESS && !vote_on_team(Vote::working)) return;
  }
  check(status, "make its team");
  vote_on_team(Vote::done);
}

// For a while only, since the team may be waiting for a member that has failed.
ucs_status_t ComponentTeam::work_on_team() {
  const auto end = std::chrono::steady_clock::now() + time_between_votes;
  ProgressWaiter waiter(group_.context());
  for (waiter.may_sleep = false;; waiter.pause()) {
    const ucs_status_t status = component_->test(team_.get());
    if (status != UCS_INPROGRESS || std::chrono::steady_clock::now() > end) return status;
  }
}

// Returns whether the team may still come about. Unless this member is working, it also waits
// until no other is.
bool ComponentTeam::vote_on_team(Vote mine) {
  while (creating_) {
    const std::vector<Vote> votes = vote(mine);
    const auto has = [&](Vote own) { return std::ranges::count(votes, own) > 0; };
    creating_ = !has(Vote::failed) && !(has(Vote::gathering) && has(Vote::done));
    if (mine == Vote::working || !has(Vote::working)) break;
    if (mine == Vote::done) component_->test(team_.get());
  }
  return creating_;
}

ucs_status_t ComponentTeam::allgather(const void* mine, void* all, std::size_t bytes, void* self) {
  ComponentTeam& it = *static_cast<ComponentTeam*>(self);
  try {
    if (!it.vote_on_team(Vote::gathering)) return UCS_ERR_CANCELED;
    // A component that is giving up may gather for that, and not what the others are gathering.
    std::vector<std::size_t> sizes(it.group_.size());
    it.gather(&bytes, sizes.data(), sizeof bytes);
    it.creating_ = std::ranges::count(sizes, bytes) == std::ssize(sizes);
    if (!it.creating_) return UCS_ERR_CANCELED;
    it.gather(mine, all, bytes);
    return UCS_OK;
  } catch (...) {
    return explain_current_exception();
  }
}

void ComponentTeam::gather(const void* mine, void* all, std::size_t bytes) {
  const ucg_collective_params_t params{.field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA,
                                       .send_buffer = mine,
                                       .recv_buffer = all,
                                       .count = bytes,
                                       .type = UCG_TYPE_UINT8};
  check(group_.context().run_internal(
            group_, {Collective::allgather, params, group_.rank(), group_.size()}),
        "agree with the other ranks on a component");
}

std::vector<ComponentTeam::Vote> ComponentTeam::vote(Vote mine) {
  std::vector<Vote> all(group_.size());
  gather(&mine, all.data(), sizeof mine);
  return all;
}

// Throws Error if the group fails meanwhile.
ucs_status_t ComponentTeam::wait(ucs_status_t status) {
  busy_ = true;
  ProgressWaiter waiter(group_.context());
  for (waiter.may_sleep = false; status == UCS_INPROGRESS; status = component_->test(team_.get())) {
    waiter.pause();
    if (group_.status() != UCS_OK)
      throw Error(group_.status(), "another collective of the group has failed");
  }
  busy_ = false;
  return status;
}

void ComponentTeam::progress() {
  if (team_ && !busy_) component_->test(team_.get());
}

// Host memory is copied so that the call is not in place.
ucg_component_call_t ComponentTeam::call_for(const Arguments& arguments) {
  const Operands& operands = arguments.operands;
  const CollectiveTraits& traits = traits_of(operands.collective);
  const std::size_t block = arguments.call.bytes;
  ucg_component_call_t call{static_cast<ucg_collective_t>(operands.collective),
                            operands.root,
                            operands.input,
                            operands.output,
                            traits.reduces ? operands.count : block,
                            traits.reduces ? arguments.type : UCG_TYPE_UINT8,
                            arguments.op,
                            arguments.memory_type};
  if (!operands.in_place) return call;
  if (call.memory_type != UCS_MEMORY_TYPE_HOST) {
    call.in_place = 1;
    if (traits.reduces)
      call.recv_buffer =
          operands.output != nullptr ? operands.output : const_cast<std::byte*>(operands.input);
    return call;
  }
  if (traits.input_per_rank && traits.rooted) {  // Scatter's root wants no result
    copy_.resize(block);
    call.recv_buffer = copy_.data();
    return call;
  }
  // The caller's one buffer, which is its receive buffer.
  std::byte* buffer =
      operands.output != nullptr ? operands.output : const_cast<std::byte*>(operands.input);
  const std::byte* input =
      buffer + (traits.output_per_rank && !traits.input_per_rank ? group_.rank() * block : 0);
  copy_.assign(input, input + (traits.input_per_rank ? group_.size() : 1) * block);
  call.send_buffer = copy_.data();
  call.recv_buffer = buffer;
  return call;
}

bool ComponentTeam::prepare(const ucg_component_call_t& call) {
  const std::tuple kind(call.collective, call.count, call.type, call.op, call.memory_type);
  if (const auto known = serves_.find(kind); known != serves_.end()) {
    if (known->second)
      check(component_->prepare(team_.get(), &call),
            "prepare a call that the component served before");
    return known->second;
  }
  const Vote own = component_->prepare(team_.get(), &call) == UCS_OK ? Vote::done : Vote::failed;
  const std::size_t ready = std::ranges::count(vote(own), Vote::done);
  // Those who prepared it may now be a step ahead for good.
  if (ready > 0 && ready < group_.size()) team_.reset();
  if (serves_.size() == most_answers_kept) serves_.clear();
  return serves_[kind] = ready == group_.size();
}

bool ComponentTeam::run(const Arguments& arguments) {
  const Geometry geometry = traits_of(arguments.call.collective).geometry;
  // Version 1 of the interface has none of the types and ops that follow these two.
  const bool is_unknown = traits_of(arguments.call.collective).reduces &&
                          (arguments.op >= UCG_OP_USER || arguments.type >= UCG_TYPE_OPAQUE);
  if (!team_ || is_unknown || geometry == Geometry::shared_counts ||
      geometry == Geometry::private_counts || !prepare(call_for(arguments)))
    return false;
  try {
    check(wait(component_->start(team_.get())), "run the call in its component");
  } catch (const Error&) {
    team_.reset();  // Or it would go on using the caller's buffers.
    throw;
  }
  return true;
}

}  // namespace ucg
