// The ways of a blocking call through the context: the fast path, a request, or a component.
#include <algorithm>

#include "ucg/context.hpp"
#include "ucg/waiter.hpp"
#include "util/log.hpp"

namespace ucg {

ucs_status_t Context::run(Group& group, const ucg_collective_params_t& params) {
  // A copy for each collective keeps only the checks that it needs.
  static constexpr auto copies = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::array{&Context::run_as<all_collectives[index]>...};
  }(std::make_index_sequence<collective_count>());
  try {
    return copies[index_of(Arguments::collective_of(params))](group, params);
  } catch (const CallError&) {
    return group.context().skip(group, UCG_FORM_BLOCKING, explain_current_exception());
  }
}

template <Collective collective>
ucs_status_t Context::run_as(Group& group, const ucg_collective_params_t& params) {
  Context& context = group.context();
  FastPathState fast_path;
  constexpr Geometry geometry = traits_of(collective).geometry;
  // These arguments go no further, so the compiler keeps only what the fast path reads.
  if (geometry != Geometry::shared_counts && geometry != Geometry::private_counts &&
      context.run_fast_path(group, {collective, params, group.rank(), group.size()}, fast_path))
    return UCS_OK;
  return context.run_request(group, params, fast_path);
}

// Returns false unless the call is small, needs none of a Request's phases, and has ended.
bool Context::run_fast_path(Group& group, const Arguments& arguments, FastPathState& fast_path) {
  const Call& call = arguments.call;
  if (call.bytes > Channel::most_at_once || arguments.empty || arguments.op == UCG_OP_USER ||
      settings_.check || !group.is_clear_for(call.collective))
    return false;
  bool has_begun = false;
  try {
    const Decision& decision = group.decisions().decide(call, group.hints().code(call.collective));
    has_begun = true;
    const bool is_cut = decision.segment != 0 && decision.segment < call.bytes;
    if (decision.plans == nullptr || is_cut) return false;

    Stream& stream = group.blocking_stream();
    const Operands& operands = arguments.operands;
    const SmallCall small{.buffers = {const_cast<std::byte*>(operands.input), operands.output,
                                      fast_path.checkpoint.scratch.data()},
                          .count = operands.count,
                          .bytes = call.bytes,
                          .kernel = operands.kernel,
                          .header = {.tag = group.tag_of(stream),
                                     .bytes = arguments.bytes,
                                     .call = Stream::call_number(stream.posted, Phase::running),
                                     .signature = decision.signature + arguments.signature},
                          .root = operands.root,
                          .in_place = operands.in_place};
    // Other calls go on while this one waits, and may replace the decision.
    const auto run = [&](PlanCache& plans, const char* algorithm) __attribute__((always_inline)) {
      ProgressWaiter waiter(*this);
      if (!plans.run_fast_path(small, waiter, fast_path.checkpoint)) return false;
      stream.ended = ++stream.posted;
      group.last_algorithm = algorithm;
      return true;
    };
    if (decision.stats == nullptr) [[likely]]
      return run(*decision.plans, decision.algorithm);

    const Decision kept = decision;
    fast_path.began = std::chrono::steady_clock::now();
    if (!run(*kept.plans, kept.algorithm)) return false;
    const Seconds took = std::chrono::steady_clock::now() - *fast_path.began;
    group.record(Call(call), kept, took, took);
    return true;
  } catch (...) {
    if (has_begun) group.fail(group.explain(call.collective));
    return false;
  }
}

ucs_status_t Context::run_to_end(Request& request) {
  ucs_status_t status = UCS_OK;
  wait_until([&] { return (status = request.advance()) != UCS_INPROGRESS; });
  return status;
}

ucs_status_t Context::run_to_end(Request& request, Group& group, const Arguments& arguments,
                                 Request::Purpose purpose) {
  request.prepare(group, arguments, purpose);
  request.post(group.blocking_stream());
  return run_to_end(request);
}

ucs_status_t Context::skip_blocking(Group& group, ucs_status_t reason) {
  Request request;
  request.prepare_to_skip(group, reason);
  request.post(group.blocking_stream());
  return run_to_end(request);
}

ucs_status_t Context::run_internal(Group& group, const Arguments& arguments) {
  Request request;
  return run_to_end(request, group, arguments, Request::Purpose::internal);
}

// Returns false if the component does not serve the call. A failure fails the group.
bool Context::run_in_component(Group& group, const Arguments& arguments, const Decision& decision) {
  try {
    if (std::ranges::count(with_components_, &group) == 0) with_components_.push_back(&group);
    const auto began = std::chrono::steady_clock::now();
    if (!group.component_team(decision.component).run(arguments)) return false;
    if (decision.stats != nullptr)
      group.record(arguments.call, decision, std::chrono::steady_clock::now() - began, {});
  } catch (...) {
    if (group.status() == UCS_OK) group.fail(group.explain(arguments.call.collective));
  }
  return true;
}

ucs_status_t Context::run_on_device(Group& group, const ucg_collective_params_t& params) {
  const Collective collective = Arguments::collective_of(params);
  Arguments arguments(collective, params, group.rank(), group.size());
  arguments.memory_type = params.memory_type;
  const Decision in_ucc{
      .component = ComponentId::ucc,
      .stats = report_ ? &report_->row({.collective = std::string(traits_of(collective).name),
                                        .ranks = group.size(),
                                        .algorithm = "ucc",
                                        .chosen_by = "variable",
                                        .why = "device buffers"})
                       : nullptr};
  wait_until([&] { return group.status() != UCS_INPROGRESS; });
  if (group.status() == UCS_OK && !run_in_component(group, arguments, in_ucc)) return UCG_ERR_HOST;
  group.last_algorithm = "ucc";
  return group.status();
}

[[gnu::noinline]] ucs_status_t Context::run_request(Group& group,
                                                    const ucg_collective_params_t& params,
                                                    const FastPathState& fast_path) {
  const Arguments arguments(Arguments::collective_of(params), params, group.rank(), group.size());
  Request request;
  request.prepare(group, arguments, Request::Purpose::blocking);
  request.post(group.blocking_stream());
  request.resume(fast_path.checkpoint, fast_path.began);
  ucs_status_t status = run_to_end(request);
  if (status == UCS_OK && request.decision().component != ComponentId::none) [[unlikely]]
    status = run_in_component(group, arguments, request.decision())
                 ? group.status()
                 : run_to_end(request, group, arguments, Request::Purpose::declined);
  if (status != UCS_OK) return status;

  if (request.for_host()) [[unlikely]] {
    group.last_algorithm = "host";
    group.record_host_call(request.call(), request.host_rule());
    return UCG_ERR_HOST;
  }
  group.last_algorithm = request.decision().algorithm;
  return UCS_OK;
}

}  // namespace ucg
