// Runs `calls` collectives of every kind, form and algorithm, drawn from `seed`, with random delays
// and on groups that come and go. It checks each result, and that the process does not grow.
// A few counts go up to 2 to the power of `bits`.
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <fstream>
#include <optional>
#include <random>
#include <span>
#include <thread>

#include "member.hpp"
#include "trial.hpp"

using namespace ucg::test;

namespace {

struct Usage {
  static Usage now() {
    malloc_trim(0);  // or what is free would count too
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::ifstream maps("/proc/self/maps");
    return {pages * (getpagesize() >> 10), std::count(std::istreambuf_iterator(maps), {}, '\n'),
            std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {})};
  }

  long resident_kibibytes, mappings, descriptors;
};

class Soak {
 public:
  explicit Soak(const Member& member)
      : member_(member),
        large_bits_(member.has_option("bits") ? member.option("bits") : 18),
        shared_(member.option("seed")),
        own_(member.rank()) {
    for (Place& place : places_) renew(place);
  }

  std::uint64_t calls() const { return calls_; }
  std::uint64_t groups() const { return groups_; }

  void step() {
    Place& place = places_[draw(places_.size())];
    if (draw(200) == 0) renew(place);
    if (own_() % 2000 == 0) std::this_thread::sleep_for(std::chrono::microseconds(own_() % 2000));

    const auto form = static_cast<Form>(draw(3));
    std::vector<Shape> shapes(form == Form::blocking ? 1 : 1 + draw(4));
    std::ranges::generate(shapes, [&] { return draw_shape(place.size); });
    calls_ += shapes.size();
    if (place.team) run(*place.team, form, shapes);
  }

 private:
  enum class Form : std::uint8_t { blocking, non_blocking, persistent };
  struct Place {
    std::uint32_t size = 0;
    std::optional<Team> team;  // if this process is in it
  };

  std::uint32_t draw(std::size_t choices) { return shared_() % choices; }

  Shape draw_shape(std::uint32_t size) {
    const unsigned most_bits = draw(500) == 0 ? large_bits_ : 9;
    return {.collective = static_cast<ucg_collective_t>(draw(UCG_COLLECTIVE_LAST)),
            .size = size,
            .root = draw(size),
            .count = draw(std::size_t{1} << draw(most_bits + 1)) + 1,
            .in_place = draw(2) == 0,
            .ordered = draw(8) == 0};
  }

  const char* draw_algorithm(ucg_collective_t collective) {
    unsigned count = 0;
    while (ucg_algorithm_name(collective, count, nullptr) != nullptr) ++count;
    return ucg_algorithm_name(collective, draw(2 * std::size_t{count}), nullptr);  // or else none
  }

  void renew(Place& place) {
    std::vector<std::uint32_t> ranks = member_.everyone();
    std::ranges::shuffle(ranks, shared_);
    if (groups_ > 0 && draw(2) == 0) ranks.resize(2 + draw(ranks.size() - 1));
    place.size = ranks.size();
    place.team.reset();
    ++groups_;
    if (std::ranges::count(ranks, member_.rank()) > 0)
      place.team.emplace(member_, ranks, fmt::format("group{}", groups_));
    for (int kind = 0; kind < UCG_COLLECTIVE_LAST; ++kind) {
      const auto collective = static_cast<ucg_collective_t>(kind);
      const char* algorithm = draw_algorithm(collective);
      if (place.team) ucg_group_set_algorithm(place.team->group(), collective, algorithm);
    }
  }

  static ucs_status_t post(const Team& team, Form form, const Trial& trial,
                           ucg_request_h& request) {
    if (form == Form::blocking) return ucg_collective_run(team.group(), &trial.params());
    if (form == Form::non_blocking)
      return ucg_collective_start(team.group(), &trial.params(), &request);
    const ucs_status_t status = ucg_collective_init(team.group(), &trial.params(), &request);
    return status == UCS_OK ? ucg_request_start(request) : status;
  }

  void run(const Team& team, Form form, const std::vector<Shape>& shapes) {
    std::deque<Trial> trials;
    std::vector<ucg_request_h> requests(shapes.size());
    bool right = true;
    for (std::size_t i = 0; i < shapes.size(); ++i)
      right &= post(team, form, trials.emplace_back(shapes[i], team.rank()), requests[i]) == UCS_OK;
    if (own_() % 200 == 0) std::this_thread::sleep_for(std::chrono::microseconds(own_() % 500));
    for (ucg_request_h request : requests) {
      if (request == nullptr) continue;
      right &= ucg_request_wait(request) == UCS_OK;
      ucg_request_free(request);
    }
    if (!right || !std::ranges::all_of(trials, &Trial::right))
      require(false, fmt::format("right results from the calls up to number {}", calls_));
  }

  const Member& member_;
  unsigned large_bits_;
  std::mt19937_64 shared_, own_;  // the first draws the same on all ranks
  std::array<Place, 6> places_;
  std::uint64_t calls_ = 0, groups_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const Member member(argc, argv);
  require(member.option("size") > 1, "at least two ranks");
  Soak soak(member);
  std::array<Usage, 10> usage{};
  for (std::size_t tenth = 0; tenth < usage.size(); ++tenth) {
    while (soak.calls() < member.option("calls") * (tenth + 1) / usage.size()) soak.step();
    const Usage& now = usage[tenth] = Usage::now();
    fmt::print("rank {}: {} calls, {} groups, {} KiB resident, {} mappings, {} descriptors\n",
               member.rank(), soak.calls(), soak.groups(), now.resident_kibibytes, now.mappings,
               now.descriptors);
  }

  // By half time it has met its largest calls, if there are enough of them.
  constexpr std::uint64_t enough_calls = 1'000'000;
  if (member.option("calls") < enough_calls) return 0;
  const Usage& warm = usage[usage.size() / 2 - 1];
  require(usage.back().descriptors <= warm.descriptors, "no more descriptors than at half time");
  require(usage.back().mappings <= warm.mappings + 16, "no more mappings than at half time");
  // The latest large calls make it jump about, so compare the least of each half.
  const auto least = [](std::span<const Usage> half) {
    return std::ranges::min(half, {}, &Usage::resident_kibibytes).resident_kibibytes;
  };
  require(least(std::span(usage).last(5)) <= least(std::span(usage).first(5)) * 5 / 4,
          "no more memory than in the first half");
}
