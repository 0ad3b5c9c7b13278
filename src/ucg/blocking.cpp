// The ways of a blocking call through the context: the fast path, a request, or a component. A
// non-blocking call may take the first too.
#include <algorithm>

#include "ucg/context.hpp"
#include "ucg/plugin/packed_arguments.hpp"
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
  FastPathState fast_path;
  // These arguments go no further, so the compiler keeps only what the fast path reads.
  if (Arguments::is_plain(collective, params) &&
      group.context().run_plain_call<true>(group, {collective, params, group.rank(), group.size()},
                                           fast_path))
    return UCS_OK;
  return go_on_as<collective>(group, params, fast_path);
}

template <Collective collective>
[[gnu::noinline]] ucs_status_t Context::go_on_as(Group& group,
                                                 const ucg_collective_params_t& params,
                                                 FastPathState& fast_path) {
  Context& context = group.context();
  Arguments arguments = group.arguments_of(collective, params);
  if (traits_of(collective).geometry == Geometry::private_counts &&
      arguments.neighbors == nullptr &&
      group.agreed_sizes().are_due(group, collective, group.blocking_stream().posted)) [[unlikely]]
    if (const ucs_status_t status = context.agree_on_sizes(group, arguments); status != UCS_OK)
      return status;
  if (!Arguments::is_plain(collective, params) &&
      context.run_general_call(group, arguments, fast_path))
    return UCS_OK;
  return context.run_request(group, arguments, fast_path);
}

ucs_status_t Context::start(Group& group, const ucg_collective_params_t& params,
                            ucg_request_h& handle) {
  static constexpr auto copies = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::array{&Context::start_as<all_collectives[index]>...};
  }(std::make_index_sequence<collective_count>());
  const Context& context = group.context();
  const Stream& stream = group.coming_non_blocking_stream();
  // A checkpoint is of use only to a request that begins inside this call.
  const bool may_take_fast_path = static_cast<unsigned>(params.collective) < collective_count &&
                                  stream.ended == stream.posted && !context.stands_still_ &&
                                  !context.report_ && !context.spare_requests_.empty();
  return may_take_fast_path ? copies[params.collective](group, params, handle)
                            : group.context().start_request(group, params, handle, nullptr);
}

template <Collective collective>
ucs_status_t Context::start_as(Group& group, const ucg_collective_params_t& params,
                               ucg_request_h& handle) {
  Context& context = group.context();
  FastPathState fast_path;
  bool has_ended = false;
  try {
    has_ended = Arguments::is_plain(collective, params) &&
                context.run_plain_call<false>(
                    group, {collective, params, group.rank(), group.size()}, fast_path);
  } catch (const CallError& error) {
    context.skip(group, UCG_FORM_NON_BLOCKING, error.status());
    throw;
  }
  if (!has_ended)
    return context.start_request(group, params, handle,
                                 fast_path.has_run ? &fast_path.checkpoint : nullptr);
  context.end_at_once(group, params, handle);
  return UCS_OK;
}

// These three return false unless the call is small, needs none of a Request's phases, and has
// ended.
template <bool is_blocking, typename Decide, typename Run, typename Describe>
bool Context::run_fast_path(Group& group, const Arguments& arguments, FastPathState& fast_path,
                            Decide decide, Run run, Describe describe) {
  const Call& call = arguments.call;
  if (call.bytes > Channel::most_at_once || arguments.empty || settings_.check || !group.is_clear())
    return false;
  bool has_begun = false;
  try {
    const Decision& decision = decide();
    has_begun = true;
    if (!fits_fast_path(arguments, decision)) return false;

    Stream& stream = is_blocking ? group.blocking_stream() : group.coming_non_blocking_stream();
    const auto header = [&]() __attribute__((always_inline)) {
      return Header{.tag = group.tag_of(stream),
                    .bytes = arguments.bytes,
                    .call = Stream::call_number(stream.posted, Phase::running),
                    .signature = decision.signature + arguments.signature};
    };
    // Other calls go on while this one waits, and may replace the decision.
    const auto run_turn = [&](PlanCache& plans, const char* algorithm)
                              __attribute__((always_inline)) {
                                ProgressWaiter waiter(*this);
                                if (!run(plans, header, waiter)) return false;
                                stream.ended = ++stream.posted;
                                group.count_call(call.collective);
                                group.last_algorithm = algorithm;
                                return true;
                              };
    if constexpr (!is_blocking) {
      ImpatientWaiter waiter;
      fast_path.has_run = true;
      if (!run(*decision.plans, header, waiter)) return false;
      stream.ended = ++stream.posted;
      group.count_call(call.collective);
      return true;
    }
    if (decision.stats == nullptr) [[likely]]
      return run_turn(*decision.plans, decision.algorithm);

    const Decision kept = decision;
    const Sample sample = describe();
    const CallId id{group.id(), stream.posted, stream.number};
    if (Group::is_hosts_turn(id.turn) && group.is_compared(sample, kept)) return false;
    fast_path.began = std::chrono::steady_clock::now();
    if (!run_turn(*kept.plans, kept.algorithm)) return false;
    group.record(sample, kept, id, *fast_path.began, Seconds::max());
    return true;
  } catch (...) {
    if (has_begun) group.fail(group.explain(traits_of(call.collective).name));
    return false;
  }
}

template <bool is_blocking>
bool Context::run_plain_call(Group& group, const Arguments& arguments, FastPathState& fast_path) {
  const Call& call = arguments.call;
  const Operands& operands = arguments.operands;
  if (group.goes_to_host(call.collective)) return false;
  const auto decide = [&]() __attribute__((always_inline)) -> const Decision& {
    return group.decisions().decide(call, group.hints().code(call.collective));
  };
  const auto run = [&](PlanCache& plans, const auto& header,
                       Waiter& waiter) __attribute__((always_inline)) {
    const SmallCall small{.buffers = {const_cast<std::byte*>(operands.input), operands.output,
                                      fast_path.checkpoint.scratch.data()},
                          .count = operands.count,
                          .bytes = call.bytes,
                          .kernel = operands.kernel,
                          .header = header(),
                          .root = operands.root,
                          .in_place = operands.in_place};
    return plans.run_fast_path(small, waiter, fast_path.checkpoint);
  };
  const auto describe = [&]() __attribute__((always_inline)) {
    return arguments.sample_of(call.bytes, false);
  };
  return run_fast_path<is_blocking>(group, arguments, fast_path, decide, run, describe);
}

[[gnu::noinline]] bool Context::run_general_call(Group& group, const Arguments& arguments,
                                                 FastPathState& fast_path) {
  const Operands& operands = arguments.operands;
  const bool has_user_op = arguments.op == UCG_OP_USER;
  if ((has_user_op && has_threads()) || operands.received != nullptr ||
      arguments.op == UCG_OP_AVG || group.goes_to_host(arguments))
    return false;
  const auto decide = [&]() __attribute__((always_inline)) -> const Decision& {
    return group.decide(arguments, group.hints().code(arguments.call.collective), true);
  };
  const auto run = [&](PlanCache& plans, const auto& header, Waiter& waiter) {
    if (!has_user_op) return plans.run_fast_path(operands, header(), waiter, fast_path.checkpoint);
    std::pair state(this, &operands.user_op);
    Operands guarded = operands;
    guarded.user_op.arg = &state;
    guarded.user_op.combine = [](const void* left, void* right, std::size_t count, void* arg) {
      const auto [context, op] = *static_cast<decltype(state)*>(arg);
      const Standstill standstill(*context);
      op->combine(left, right, count, op->arg);
    };
    return plans.run_fast_path(guarded, header(), waiter, fast_path.checkpoint);
  };
  const auto describe = [&] { return arguments.sample(group.rank(), group.size(), false); };
  return run_fast_path<true>(group, arguments, fast_path, decide, run, describe);
}

ucs_status_t Context::run_to_end(Request& request) {
  ucs_status_t status = UCS_OK;
  wait_until([&] { return (status = request.advance()) != UCS_INPROGRESS; });
  leaves_work_ |= work_without_requests() != Work::none;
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

ucs_status_t Context::agree(Group& group, std::uint64_t* values, std::size_t count, ucg_op_t op) {
  const ucg_collective_params_t params{.field_mask = UCG_COLLECTIVE_PARAM_FIELD_FLAGS |
                                                     UCG_COLLECTIVE_PARAM_FIELD_DATA |
                                                     UCG_COLLECTIVE_PARAM_FIELD_OP,
                                       .flags = UCG_COLLECTIVE_FLAG_IN_PLACE,
                                       .recv_buffer = values,
                                       .count = count,
                                       .type = UCG_TYPE_UINT64,
                                       .op = op};
  return run_internal(group, {Collective::allreduce, params, group.rank(), group.size()});
}

// Returns false if the component does not serve the call. A failure fails the group.
bool Context::run_in_component(Group& group, const Arguments& arguments, const Decision& decision) {
  try {
    if (std::ranges::count(with_components_, &group) == 0) with_components_.push_back(&group);
    const auto began = std::chrono::steady_clock::now();
    const PackedArguments packed(arguments, group.rank(), group.size());
    if (!group.component_team(decision.component).run(packed.arguments())) return false;
    packed.unpack();
    if (decision.stats != nullptr)
      group.record(arguments.sample(group.rank(), group.size(), false), decision, {}, began, {});
  } catch (...) {
    if (group.status() == UCS_OK)
      group.fail(group.explain(traits_of(arguments.call.collective).name));
  }
  return true;
}

ucs_status_t Context::run_on_device(Group& group, const ucg_collective_params_t& params) {
  const Collective collective = Arguments::collective_of(params);
  if (Arguments::is_to_neighbors(params) || Arguments::has_datatypes(params)) return UCG_ERR_HOST;
  Arguments arguments(collective, params, group.rank(), group.size());
  arguments.memory_type = params.memory_type;
  const Decision in_ucc{
      .component = ComponentId::ucc,
      .algorithm = "ucc",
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

// It takes a turn of its own. If that fails, so does the call, which then takes none.
ucs_status_t Context::agree_on_sizes(Group& group, Arguments& arguments) {
  AgreedSizes::Sizes sizes = AgreedSizes::own_sizes(arguments, group.rank(), group.size());
  const ucs_status_t status = agree(group, sizes.data(), sizes.size(), UCG_OP_MAX);
  if (status != UCS_OK) return status;
  group.agreed_sizes().learn(arguments.call.collective, sizes, group.blocking_stream().posted);
  group.agreed_sizes().complete(arguments.call.collective, arguments.call);
  return UCS_OK;
}

[[gnu::noinline]] ucs_status_t Context::run_request(Group& group, const Arguments& arguments,
                                                    FastPathState& fast_path) {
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
    group.record_host_call(arguments, request.host_rule(), request.decision().stats);
    return UCG_ERR_HOST;
  }
  group.last_algorithm = request.decision().algorithm;
  return UCS_OK;
}

}  // namespace ucg
