#include "ucg/group.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "select/rules/rules.hpp"
#include "ucg/context.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/log.hpp"

namespace ucg {

Group::Group(Context& context, const ucg_group_params_t& params)
    : context_(context), rank_(params.rank), size_(params.size) {
  const auto has = [&params](ucg_group_params_field field) {
    return (params.field_mask & field) != 0;
  };
  if (rank_ >= size_)
    throw Error(UCS_ERR_INVALID_PARAM, "invalid group: the rank must be less than the size");
  if (size_ > 1 && !has(UCG_GROUP_PARAM_FIELD_PARENT) && params.allgather.start == nullptr)
    throw Error(UCS_ERR_INVALID_PARAM, "invalid group: it needs an allgather");

  name_ = has(UCG_GROUP_PARAM_FIELD_NAME) && params.name != nullptr ? params.name : "";
  if (has(UCG_GROUP_PARAM_FIELD_ORIGIN) && params.origin != nullptr && context.report() != nullptr)
    origin_ = params.origin;
  if (has(UCG_GROUP_PARAM_FIELD_READY)) {
    ready_ = params.ready;
    ready_arg_ = params.ready_arg;
  }
  const std::size_t hinted = has(UCG_GROUP_PARAM_FIELD_ALGORITHMS) ? params.algorithm_count : 0;
  for (const Collective collective : all_collectives) {
    const std::size_t index = index_of(collective);
    if (index < hinted && params.algorithms[index] != nullptr)
      set_hint(collective, params.algorithms[index]);
    else
      goes_to_host_[index] = chooses_host(context.settings().policy, std::nullopt, collective);
  }
  for (std::size_t i = 0; i < non_blocking_streams_.size(); ++i)
    non_blocking_streams_[i].number = 1 + i;
  if (size_ == 1) return;
  connects_ = has(UCG_GROUP_PARAM_FIELD_FLAGS) && (params.flags & UCG_GROUP_FLAG_CONNECT) != 0;
  if (has(UCG_GROUP_PARAM_FIELD_PARENT)) {
    derive(params);
  } else {
    bootstrap_.emplace(context, params, hints_);
    assume_hints_agree();  // set-up compares these
  }
}

void Group::derive(const ucg_group_params_t& params) {
  const auto require = [](bool condition, const char* why) {
    if (!condition) throw Error(UCS_ERR_INVALID_PARAM, std::string("invalid group: ") + why);
  };
  const auto* parent = reinterpret_cast<const Group*>(params.parent);
  require(parent != nullptr && parent->member_set_ && parent->size_ >= size_,
          "its parent must be set up, and hold all of its members");
  if (params.parent_ranks == nullptr) {
    require(size_ == parent->size_ && rank_ == parent->rank_, "its parent has other members");
    member_set_ = parent->member_set_;
  } else {
    const std::span ranks(params.parent_ranks, size_);
    require(ranks[rank_] == parent->rank_ && std::ranges::max(ranks) < parent->size_,
            "parent_ranks must hold ranks of its parent, this process's own among them");
    std::vector<ProcessId> processes(size_);
    for (Rank rank = 0; rank < size_; ++rank)
      processes[rank] = parent->member_set_->processes[ranks[rank]];
    member_set_ = context_.member_sets().find(context_, processes, rank_);
  }
  id_ = hash_combine(hash_combine(parent->id_, params.key), member_set_->hash);
}

Link* Group::existing_link_to(Rank rank) const {
  return member_set_ ? context_.peers().existing_link_to(member_set_->processes[rank]) : nullptr;
}

// Returns true once the links are open.
bool Group::connect() const {
  // In a larger group, most pairs of members never talk.
  constexpr Rank most_connected = 64;
  const bool connects_all = size_ <= most_connected;
  bool open = true;
  for (Rank rank = 0; rank < size_; ++rank) {
    Link* link = connects_all ? link_to(rank) : existing_link_to(rank);
    if (link != nullptr && (connects_all || link->distance() == Distance::same_node))
      open &= link->connect();
  }
  return open;
}

bool Group::advance_bootstrap() {
  ucs_status_t status = UCS_OK;
  try {
    if (!member_set_) status = bootstrap_ ? set_up_with_others(*bootstrap_) : set_up_alone();
    if (status == UCS_OK && connects_ && !connect()) status = UCS_INPROGRESS;
  } catch (...) {
    status = explain_current_exception();
  }
  if (status == UCS_INPROGRESS) return false;
  if (bootstrap_) id_ = bootstrap_->group_id();  // also after a failure, for the members that ask
  bootstrap_.reset();
  if (has_new_peers_ && are_many(size_)) malloc_trim(0);  // what it has gathered
  context_.peers().adopt_tables();
  if (status_ == UCS_INPROGRESS) status_ = status;  // or else a call has timed out meanwhile
  if (status_ != UCS_OK) fail(status_);
  if (ready_ != nullptr) context_.unlocked([&] { ready_(status, ready_arg_); });
  return true;
}

ucs_status_t Group::set_up_with_others(Bootstrap& bootstrap) {
  const ucs_status_t status = bootstrap.advance();
  if (status != UCS_OK) return status;
  has_new_peers_ = bootstrap.has_new_peers();
  member_set_ = context_.member_sets().find(context_, bootstrap.processes(), rank_);
  if (has_new_peers_) context_.release_unused_peers();
  return UCS_OK;
}

ucs_status_t Group::set_up_alone() {
  const Settings& settings = context_.settings();
  if (!settings.usable || context_.peers().launcher_rank() == 0)
    for (const std::string& complaint : settings.complaints) context_.say_once(complaint);
  if (!settings.usable) return UCS_ERR_INVALID_PARAM;
  member_set_ = std::make_shared<MemberSet>(context_);
  return UCS_OK;
}

ucs_status_t Group::explain(std::string_view call) const noexcept {
  std::string subject;
  try {
    subject = describe(call);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the cause alone must do
  }
  return explain_current_exception(subject);
}

void Group::fail(ucs_status_t status) noexcept {
  status_ = status;
  if (id_ != 0) context_.failure_detector().announce_failure(*this, status);
}

const Neighbors& Group::neighbors() const {
  if (!neighborhood_)
    throw CallError(UCS_ERR_INVALID_PARAM, "invalid collective: the group has no neighbours");
  return neighborhood_->neighbors();
}

void Group::set_neighbors(Neighbors neighbors) {
  if (neighborhood_) throw Error(UCS_ERR_INVALID_PARAM, "the group already has its neighbours");
  neighborhood_ = std::make_unique<Neighborhood>(std::move(neighbors), rank_, size_);
}

bool Group::goes_to_host(const Arguments& arguments) const {
  return arguments.neighbors != nullptr ? context_.settings().neighbors_go_to_host
                                        : goes_to_host(arguments.call.collective);
}

void Group::assume_hints_agree() {
  formerly_agreed_hints_ = std::exchange(agreed_hints_, hints_);
  hints_changed_ = false;
}

void Group::doubt_hints() {
  agreed_hints_ = formerly_agreed_hints_;
  hints_changed_ = size_ > 1 && hints_ != agreed_hints_;
}

bool Group::set_hint(Collective collective, const char* text) {
  const bool known = hints_.set(collective, text);
  if (!known && rank_ == 0)
    context_.say_once(
        fmt::format("the hint ucg_{}_algorithm={:.200} is not valid: use {}. Using auto",
                    traits_of(collective).name, text, preference_choices(collective)));
  hints_changed_ = size_ > 1;
  goes_to_host_[index_of(collective)] = chooses_host(
      context_.settings().policy, Hints::decode(collective, hints_.code(collective)), collective);
  return known;
}

std::string Group::describe(std::string_view call) const {
  return fmt::format("{} on {} of {} ranks", call, name_.empty() ? "a group" : name_, size_);
}

const Rule* Group::host_rule(const Call& call) const {
  const Settings& settings = context_.settings();
  if (!settings.rules_name_host) return nullptr;
  return ucg::host_rule(settings.policy,
                        Hints::decode(call.collective, hints_.code(call.collective)), size_, call);
}

ComponentTeam& Group::component_team(ComponentId component) {
  std::unique_ptr<ComponentTeam>& slot = component_teams_[component == ComponentId::ucc ? 0 : 1];
  if (!slot) slot = std::make_unique<ComponentTeam>(*this, component);
  return *slot;
}

void Group::progress_components() {
  for (const std::unique_ptr<ComponentTeam>& each : component_teams_)
    if (each) each->progress();
}

const Stream* Group::shared_stream(std::uint32_t number) const {
  if (number == 0) return &blocking_stream_;
  return number <= non_blocking_streams_.size() ? &non_blocking_streams_[number - 1] : nullptr;
}

std::optional<Stream> Group::new_persistent_stream() {
  if (next_persistent_stream_ == stream_limit) return std::nullopt;
  return Stream{.number = next_persistent_stream_++};
}

}  // namespace ucg
