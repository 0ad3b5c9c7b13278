#include "tools/info/explain.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "select/rules/audit.hpp"
#include "tools/command_line.hpp"
#include "tools/info/drawing.hpp"
#include "topo/locality.hpp"
#include "topo/simulated_layout.hpp"
#include "transport/network.hpp"

namespace ucg::info {
namespace {

using Json = nlohmann::ordered_json;
using tools::UsageError;

std::vector<Place> places_for(const Question& question, const Settings& settings,
                              const Locality& here) {
  try {
    if (question.layout) return parse_layout(*question.layout);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--layout: {}", error.what()));
  }
  if (!settings.layout.empty()) return settings.layout;
  return std::vector(here.bound_cpus, Place{here.host, here.socket});
}

// A run that simulates this layout has all of its ranks here, where they may outnumber the CPUs.
Layout layout_for(const Question& question, const Settings& settings) {
  const Locality here = detect_locality();
  const std::vector<Place> places = places_for(question, settings, here);
  const bool has_rdma = question.network.empty() ? detect_rdma(settings.transport == Transport::ofi)
                                                 : question.network != "tcp";
  const Fabric fabric = has_rdma ? Fabric::rdma : Fabric::tcp;
  return Layout(
      places,
      question.oversubscription.value_or(oversubscription(std::vector(places.size(), here))),
      fabric, question.wire);
}

// Only what all ranks of a run would know.
Call call_for(const Question& question) {
  Call call{tools::parse_collective("--explain", question.collective)};
  const std::uint64_t bytes = tools::parse_bytes("--bytes", question.bytes);
  const std::uint64_t element_size = tools::parse_bytes("--element-size", question.element_size);
  if (element_size == 0) throw UsageError("--element-size: an element has at least one byte");

  const CollectiveTraits& traits = traits_of(call.collective);
  if (traits.geometry != Geometry::none) call.bytes = bytes;
  if (traits.reduces) {
    call.element_size = element_size;
    call.predefined_op = call.commutative = !question.non_commutative;
  }
  return call;
}

std::optional<Preference> hint_for(const Question& question, Collective collective) {
  if (!question.hint) return std::nullopt;
  if (const auto hint = parse_preference(collective, *question.hint)) return hint;
  throw UsageError(fmt::format("--algorithm: '{}' is not valid: use {}", *question.hint,
                               preference_choices(collective)));
}

struct Answer {
  Call call;
  Layout layout;
  Choice choice;
  std::vector<Candidate> candidates;
};

double microseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

// `algorithm` is null for the host.
Json json_of(const Algorithm* algorithm, const Parameters& parameters, std::uint64_t segment) {
  return {{"algorithm", algorithm ? algorithm->name : "host"},
          {"id", algorithm && algorithm->id != 0 ? Json(algorithm->id) : Json()},
          {"radix", parameters.radix},
          {"node_radix", parameters.node_radix},
          {"leaders", parameters.leaders},
          {"blocks", parameters.blocks},
          {"segment", segment}};
}

std::vector<std::string> stage_names(const Choice& choice) {
  std::vector<std::string> names;
  for (const StageChoice& stage : choice.parameters.stages)
    if (stage.algorithm != nullptr)
      names.push_back(fmt::format("{} by {}", traits_of(stage.algorithm->collective).name,
                                  stage.algorithm->name));
  return names;
}

void print_json(const Answer& answer) {
  const auto& [call, layout, choice, candidates] = answer;
  Json object = {{"collective", traits_of(call.collective).name},
                 {"bytes", call.bytes},
                 {"ranks", layout.size()},
                 {"nodes", layout.nodes().units()},
                 {"sockets", layout.sockets().units()},
                 {"crowding", layout.oversubscription()},
                 {"network", layout.fabric() == Fabric::tcp ? "tcp" : "rdma"}};
  object.update(json_of(choice.algorithm, choice.parameters, choice.segment));
  if (choice.component != ComponentId::none)
    object.update({{"algorithm", name_of(choice.component)}, {"id", Json()}});
  object["segments_in_flight"] = choice.segments_in_flight;
  object["chosen_by"] = name_of(choice.origin);
  object["rule"] = choice.rule ? Json(choice.rule->source) : Json();
  object["stages"] = stage_names(choice);
  object["asked"] = choice.asked ? Json(choice.asked->name) : Json();
  object["fallbacks"] = object["candidates"] = Json::array();
  for (const Fallback* fallback : choice.fallbacks) object["fallbacks"].push_back(fallback->name);
  for (const Candidate& candidate : candidates) {
    Json row = json_of(candidate.algorithm, candidate.parameters, candidate.segment);
    row["forecast_us"] = microseconds(candidate.nanoseconds);
    object["candidates"].push_back(row);
  }
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

std::string label(const Algorithm* algorithm) {
  if (algorithm == nullptr) return "host";
  if (algorithm->id == 0) return std::string(algorithm->name);
  return fmt::format("{} (id {})", algorithm->name, algorithm->id);
}

void print_text(const Answer& answer) {
  const auto& [call, layout, choice, candidates] = answer;
  fmt::print("Call:       {}, {} bytes\n", traits_of(call.collective).name, call.bytes);
  fmt::print("Layout:     ranks {}, nodes {}, sockets {}\n", layout.size(), layout.nodes().units(),
             layout.sockets().units());
  if (layout.oversubscription() > 1)
    fmt::print("Crowding:   {} ranks a CPU; for a CPU each, add --crowding 1\n",
               layout.oversubscription());
  if (choice.asked) fmt::print("Asked for:  {}\n", label(choice.asked));
  for (const Fallback* fallback : choice.fallbacks)
    fmt::print("Fallback:   {}\n", fallback->message.empty() ? fallback->name : fallback->message);
  if (choice.component != ComponentId::none)
    fmt::print("Component:  {}, if it serves the call; or else\n", name_of(choice.component));
  fmt::print("Algorithm:  {}\nChosen by:  {}\n", label(choice.algorithm), name_of(choice.origin));
  if (choice.rule)
    fmt::print("Rule:       {}: {} -> {}\n", choice.rule->source, describe(choice.rule->when),
               describe_choice(*choice.rule));
  for (const std::string& stage : stage_names(choice)) fmt::print("Stage:      {}\n", stage);

  constexpr std::string_view row = "{:<32} {:>11} {:>6} {:>10} {:>7} {:>9}\n";
  fmt::print("\n");
  fmt::print(row, "candidate of auto", "forecast_us", "radix", "node_radix", "leaders", "segment");
  for (const auto& [algorithm, parameters, segment, nanoseconds, in_flight] : candidates)
    fmt::print(row, label(algorithm), fmt::format("{:.2f}", microseconds(nanoseconds)),
               parameters.radix, parameters.node_radix, parameters.leaders, segment);
}

}  // namespace

void explain(const Question& question, const Settings& settings, bool json) {
  Call call = call_for(question);
  const Layout layout = layout_for(question, settings);
  if (traits_of(call.collective).geometry == Geometry::private_counts &&
      !chooses_by_size(settings.policy, layout, call.collective))
    call.bytes = 0;
  const Choice choice = choose(settings.policy, hint_for(question, call.collective), layout, call);
  if (!choice.fallbacks.empty() && settings.fallback == FallbackMode::error)
    throw std::runtime_error(
        fmt::format("{} does not fit ({}), and UCX_BUILTIN_FALLBACK=error refuses the call",
                    label(choice.asked), choice.fallbacks.front()->name));
  if (question.picture) draw(*question.picture, layout, choice, question.root);
  const Answer answer{call, layout, choice, candidates(settings.policy, layout, call)};
  json ? print_json(answer) : print_text(answer);
}

}  // namespace ucg::info
