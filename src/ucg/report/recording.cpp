// The parts of a Context, a Group and a Request that feed the report.
#include <fmt/core.h>

#include <algorithm>

#include "ucg/context.hpp"
#include "ucg/waiter.hpp"
#include "util/errno_guard.hpp"
#include "util/hash.hpp"
#include "util/polling.hpp"

namespace ucg {
namespace {

using Clock = std::chrono::steady_clock;

// The latest that this thread has left to the host, and the context whose report it points into.
thread_local std::pair<ProcessId, Report::Record> host_call;

// Such as "0-6:2,9", and cut short if there is no end to it.
std::string as_ranges(const std::vector<Rank>& ranks) {
  constexpr std::size_t longest = 24;
  std::string text;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (text.size() > longest) return text + ",...";
    const auto step = [&](std::size_t at) { return std::int64_t{ranks[at + 1]} - ranks[at]; };
    while (last + 1 < ranks.size() && step(last) == step(first)) ++last;
    if (last == first + 1 && step(first) != 1) last = first;
    text += fmt::format("{}{}", first > 0 ? "," : "", ranks[first]);
    if (last > first) text += fmt::format("-{}", ranks[last]);
    if (last > first && step(first) != 1) text += fmt::format(":{}", step(first));
  }
  return text;
}

}  // namespace

std::uint64_t Arguments::mean_block(Rank rank, Rank size) const {
  const bool has_edges = neighbors != nullptr;
  if (!has_edges && operands.input_blocks.counts == nullptr &&
      operands.output_blocks.counts == nullptr)
    return operands.count * operands.element_size;
  if (!has_edges) return size > 1 ? AgreedSizes::own_sizes(*this, rank, size)[0] : own_bytes(size);
  std::uint64_t sum = 0;
  for (const Edge& edge : neighbors->outgoing)
    sum += operands.displaced_block(Buffer::input, edge.block).size;
  return sum / std::max<std::size_t>(neighbors->outgoing.size(), 1);
}

Profile::Page* Group::page() {
  if (page_ != nullptr || !member_set_) return page_;
  std::string name = name_;
  if (name.empty()) {
    std::vector<Rank> ranks;
    ranks.reserve(size_);
    for (const ProcessId process : member_set_->processes)
      ranks.push_back(context_.peers().launcher_rank_of(process));
    name = fmt::format("unnamed: {}{}{}", origin_, origin_.empty() ? "ranks " : " of ranks ",
                       as_ranges(ranks));
  }
  return page_ = &context_.report()->profile().page(name, member_set_->members.layout);
}

void Group::record(const Sample& sample, const Decision& decision, const CallId& call,
                   TimePoint began, Seconds longest_stall) {
  Report& report = *context_.report();
  const TimePoint now = Clock::now();
  // Even with all ranks there, nothing may move for as long as the whole call should take.
  const Seconds stall = std::min<Seconds>(longest_stall, now - began);
  const Seconds late = size_ > 1 ? std::max(Seconds(0), stall - 2 * decision.forecast) : Seconds(0);
  report.lateness().note_end(call.hash(), now);
  report.add({sample, decision.algorithm, decision.stats,
              is_compared(sample, decision) ? decision.stats : nullptr, page()},
             began, now, late);
  // A rank that is always the last to come would otherwise never hear of it.
  context_.failure_detector().listen(coarse_now());
}

// A hint is left alone, as the parts of an intercommunicator have no host.
bool Group::is_compared(const Sample& sample, const Decision& decision) const {
  const Settings& settings = context_.settings();
  return settings.compare && size_ > 1 && !sample.in_background && !sample.to_neighbors &&
         decision.plans != nullptr && hints_.code(sample.collective) == Hints::no_hint &&
         !(settings.policy.reproducible && traits_of(sample.collective).reduces);
}

// One of each two turns, in no pattern that a program could fall in with.
bool Group::is_hosts_turn(std::uint64_t turn) {
  return ((turn ^ (hash_combine(1, turn / 2) >> 32U)) & 1U) != 0;
}

void Group::record_host_call(const Arguments& arguments, const Rule* rule, Stats* compared) {
  Report* report = context_.report();
  if (report == nullptr) return;
  const Sample sample = arguments.sample(rank_, size_, false);
  const Origin origin =
      hints_.code(sample.collective) != 0 && !sample.to_neighbors ? Origin::hint : Origin::variable;
  if (rule != nullptr) report->note_use_of(*rule);
  Report::Key key{.collective = name_of(sample.collective, sample.to_neighbors),
                  .ranks = size_,
                  .algorithm = "host",
                  .chosen_by = std::string(name_of(rule != nullptr ? Origin::rule : origin)),
                  .rule = rule != nullptr ? rule->source : ""};
  if (compared != nullptr) key.chosen_by = "compare";
  context_.count_host_call({sample, "host", &report->row(key), compared, page()});
}

void Context::count_host_call(const Report::Record& record) {
  Report::count_host_call(record);
  host_call = {peers_.id(), record};
}

int Context::time_host_call(int (*call)(void*), void* argument) {
  const auto [owner, record] = std::exchange(host_call, {});
  const TimePoint began = Clock::now();
  const int result = call(argument);
  const TimePoint ended = Clock::now();
  if (owner != peers_.id()) return result;
  const ErrnoGuard errno_guard;
  const std::lock_guard lock(*this);
  try {
    report_->time_host_call(record, began, ended);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the call itself has ended
  }
  return result;
}

Context::BusyTime::BusyTime(Context& context) : report_(context.report()) {
  if (report_ != nullptr) [[unlikely]]
    began_ = Clock::now();
}

Context::BusyTime::~BusyTime() {
  if (report_ != nullptr) [[unlikely]]
    report_->add_busy_time(began_, Clock::now());
}

ucs_status_t Context::summarize(Group& group) {
  wait_until([&] { return group.status() != UCS_INPROGRESS; });
  if (group.status() != UCS_OK) return group.status();
  if (!report_ || group.size() == 1 || !peers_.all_record(group.member_set()->processes))
    return UCS_OK;
  const auto run = [&](Collective collective, const void* input, void* output, std::size_t bytes) {
    const ucg_collective_params_t params{
        .field_mask = UCG_COLLECTIVE_PARAM_FIELD_DATA | UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE |
                      UCG_COLLECTIVE_PARAM_FIELD_OP | UCG_COLLECTIVE_PARAM_FIELD_USER_OP,
        .send_buffer = input,
        .recv_buffer = output,
        .count = 1,
        .type = UCG_TYPE_OPAQUE,
        .op = UCG_OP_USER,
        .type_size = bytes,
        .user_op = {.combine = Summary::combine}};
    check(run_internal(group, {collective, params, group.rank(), group.size()}),
          "add up the report");
  };
  run(Collective::barrier, nullptr, nullptr, 0);
  const TimePoint together = Clock::now();
  failure_detector_.listen_now(coarse_now());
  auto sum = std::make_unique<Summary>();
  run(Collective::allreduce, report_->summary().get(), sum.get(), sizeof(Summary));
  report_->set_summary(std::move(sum));

  const Trace* trace = report_->trace();
  if (trace == nullptr) return UCS_OK;
  // Rank 0's clock counts. Another machine's is set by the moment at which all left the barrier.
  TimePoint first_ranks = together;
  run(Collective::bcast, nullptr, &first_ranks, sizeof first_ranks);
  const Link* link = group.link_to(0);
  std::vector<Trace::Event> events = trace->events();
  if (link != nullptr && link->distance() == Distance::other_machine)
    for (Trace::Event& event : events) event.began += first_ranks - together;
  std::uint64_t most = events.size();
  check(agree(group, &most, 1, UCG_OP_MAX), "gather the trace");
  events.resize(most);
  std::vector<Trace::Event> all(group.rank() == 0 ? most * group.size() : 0);
  run(Collective::gather, events.data(), all.data(), most * sizeof(Trace::Event));
  if (group.rank() == 0) report_->set_timeline(std::move(all));
  return UCS_OK;
}

void Request::observe_stall(bool has_ended) {
  Context& context = group_->context();
  Report& report = *context.report();
  const TimePoint now = Clock::now();
  if (!has_ended) report.save_if_due(now);
  if (!has_ended && !task_) return;
  if (has_ended ? !stall_.end(now) : !stall_.observe(task_->progress(), now, decision_.forecast))
    return;
  const auto blame = [this](Rank rank, Seconds waited) {
    FailureDetector::blame(*group_->link_to(rank), id(), waited);
  };
  stall_.sample(now, {[this] { return task_->awaited(); }, blame, report.lateness()});
}

}  // namespace ucg
