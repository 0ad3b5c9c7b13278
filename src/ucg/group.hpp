// A set of processes that call collectives together.
#pragma once

#include <ucg/ucg.h>

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "builtin/module.hpp"
#include "ucg/agreed_sizes.hpp"
#include "ucg/arguments.hpp"
#include "ucg/config/hints.hpp"
#include "ucg/fault/notice.hpp"
#include "ucg/member_set.hpp"
#include "ucg/message_queues.hpp"
#include "ucg/neighborhood.hpp"
#include "ucg/plugin/component_team.hpp"
#include "ucg/stream.hpp"
#include "ucg/wireup/bootstrap.hpp"

namespace ucg {

class Context;

class Group {
 public:
  // Starts nothing yet. Throws Error if a parameter is wrong.
  Group(Context& context, const ucg_group_params_t& params);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // Never waits. Returns true when set-up has ended, well or badly.
  bool advance_bootstrap();
  // UCS_INPROGRESS during set-up. After a failure that may have left messages behind, that failure.
  ucs_status_t status() const { return status_; }
  // For a catch block: explains the failure of a call, and returns its status.
  ucs_status_t explain(std::string_view call) const noexcept;
  // For good, and on all members.
  void fail(ucs_status_t status) noexcept;
  // Whether some of the processes that it has known may have to be released after it.
  bool may_leave_unused_peers() const { return has_new_peers_ || status_ != UCS_OK; }

  Context& context() const { return context_; }
  Rank rank() const { return rank_; }
  Rank size() const { return size_; }
  // The same on all members, and never used again. It is 0 until they have found each other.
  std::uint64_t id() const { return id_; }
  // Null for this member, and until set-up has succeeded.
  Link* link_to(Rank rank) const { return member_set_ ? member_set_->members.link(rank) : nullptr; }
  // Null also for a member on another machine, unless something has needed its link.
  Link* existing_link_to(Rank rank) const;
  // Null until then, too.
  const MemberSet* member_set() const { return member_set_.get(); }
  // Only after set-up.
  Decisions& decisions() { return member_set_->decisions; }
  Tag tag_of(const Stream& stream) const { return id_ + stream.number; }

  // Throws CallError if a parameter is wrong.
  [[gnu::always_inline]] Arguments arguments_of(Collective collective,
                                                const ucg_collective_params_t& params) const {
    const bool to_neighbors = Arguments::is_to_neighbors(params);
    Arguments arguments =
        to_neighbors ? Arguments(params, neighbors()) : Arguments(collective, params, rank_, size_);
    if (Arguments::has_datatypes(params)) arguments.read_datatypes(params);
    arguments.read_timeout(params);
    if (!to_neighbors) agreed_sizes_.complete(collective, arguments.call);
    return arguments;
  }
  AgreedSizes& agreed_sizes() { return agreed_sizes_; }
  // Throws Error if it has some, or if an edge is wrong.
  void set_neighbors(Neighbors neighbors);
  // Only after set-up. Neither the hint nor the variable may be the host.
  [[gnu::always_inline]] const Decision& decide(const Arguments& arguments, Hints::Code hint,
                                                bool may_use_components) {
    return arguments.neighbors != nullptr
               ? neighborhood_->decide(context_, member_set_->members, arguments.call.collective)
               : decisions().decide(arguments.call, hint, may_use_components);
  }

  const Hints& hints() const { return hints_; }
  bool set_hint(Collective collective, const char* text);
  bool hints_need_comparing() const { return hints_changed_; }
  // For the call that compares them, and for its failure.
  void assume_hints_agree();
  void doubt_hints();
  bool goes_to_host(Collective collective) const { return goes_to_host_[index_of(collective)]; }
  bool goes_to_host(const Arguments& arguments) const;
  // The rule, if any, that sends a call to the host on every layout.
  const Rule* host_rule(const Call& call) const;
  // Whether a call can begin on its schedule with nothing to wait for or compare first.
  bool is_clear() const { return status_ == UCS_OK && !hints_changed_; }
  // For messages.
  std::string describe(std::string_view call) const;
  // For the watchdog. Returns the call's number, from 1.
  std::uint64_t count_call(Collective collective) {
    last_collective_ = collective;
    return ++calls_;
  }
  std::uint64_t calls() const { return calls_; }
  Collective last_collective() const { return last_collective_; }

  // In report/recording.cpp. The decision has a Stats.
  void record(const Sample& sample, const Decision& decision, const CallId& call, TimePoint began,
              Seconds longest_stall);
  void record_host_call(const Arguments& arguments, const Rule* rule, Stats* compared = nullptr);
  // Whether such calls take turns with the host, and whose turn this one of the blocking stream is.
  bool is_compared(const Sample& sample, const Decision& decision) const;
  static bool is_hosts_turn(std::uint64_t turn);

  Stream& blocking_stream() { return blocking_stream_; }
  Stream& coming_non_blocking_stream() {
    return non_blocking_streams_[non_blocking_calls_ % non_blocking_stream_count];
  }
  // The same, for a call that takes its turn there.
  Stream& next_non_blocking_stream() {
    return non_blocking_streams_[non_blocking_calls_++ % non_blocking_stream_count];
  }
  // Null for a persistent request's.
  const Stream* shared_stream(std::uint32_t number) const;
  bool has_given_out_stream(std::uint32_t number) const { return number < next_persistent_stream_; }
  // Nothing if the group has used them all.
  std::optional<Stream> new_persistent_stream();

  MessageQueues& message_queues() {
    if (!message_queues_) message_queues_ = std::make_unique<MessageQueues>();
    return *message_queues_;
  }

  // The first call for each waits for the other members.
  ComponentTeam& component_team(ComponentId component);
  void progress_components();

  const char* last_algorithm = nullptr;
  // The handle, the set-up and each request count as one. The context frees it at zero.
  unsigned users = 1;
  std::list<Group>::iterator position;

 private:
  static constexpr std::size_t non_blocking_stream_count = 16;

  const Neighbors& neighbors() const;
  void derive(const ucg_group_params_t& params);
  bool connect() const;
  Profile::Page* page();
  ucs_status_t set_up_with_others(Bootstrap& bootstrap);
  ucs_status_t set_up_alone();

  Context& context_;
  Rank rank_, size_;
  ucs_status_t status_ = UCS_INPROGRESS;
  Hints hints_;
  bool hints_changed_ = false;
  std::array<bool, collective_count> goes_to_host_{};
  Stream blocking_stream_;
  std::shared_ptr<MemberSet> member_set_;
  std::uint64_t id_ = 0, calls_ = 0;
  Collective last_collective_ = Collective::barrier;

  std::array<Stream, non_blocking_stream_count> non_blocking_streams_;
  std::size_t non_blocking_calls_ = 0;
  std::uint32_t next_persistent_stream_ = 1 + non_blocking_stream_count;
  Hints agreed_hints_, formerly_agreed_hints_;
  bool connects_ = false, has_new_peers_ = false;
  AgreedSizes agreed_sizes_;
  std::unique_ptr<Neighborhood> neighborhood_;
  std::unique_ptr<MessageQueues> message_queues_;
  std::string name_, origin_;
  Profile::Page* page_ = nullptr;
  std::array<std::unique_ptr<ComponentTeam>, 2> component_teams_;
  std::optional<Bootstrap> bootstrap_;
  void (*ready_)(ucs_status_t, void*) = nullptr;
  void* ready_arg_ = nullptr;
};

}  // namespace ucg
