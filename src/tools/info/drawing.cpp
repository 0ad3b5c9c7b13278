#include "tools/info/drawing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "tools/command_line.hpp"
#include "tools/process.hpp"
#include "util/files.hpp"

namespace ucg::info {
namespace {

using tools::UsageError;

constexpr Rank most_ranks = 128;

struct Arrow {
  Rank from, to;
  unsigned step;  // from 1; later than that of every message that it depends on
  bool folded;
};

// Rounds are each rank's own, so this plays them all to find which messages go at the same time.
class Timeline {
 public:
  Timeline(const Layout& layout, const Choice& choice, Rank root) {
    for (Rank rank = 0; rank < layout.size(); ++rank)
      ranks_.push_back(
          {build_schedule(*choice.algorithm, {layout, rank, root, false, choice.parameters})});
    for (bool moved = true; std::exchange(moved, false);)
      for (Rank rank = 0; rank < layout.size(); ++rank)
        while (play_step(rank)) moved = true;
  }

  const std::vector<Arrow>& arrows() const { return arrows_; }

 private:
  struct Progress {
    Schedule schedule;
    std::size_t next = 0, round = 0;
    unsigned round_began = 0, latest = 0;
  };

  bool play_step(Rank rank) {
    Progress& mine = ranks_[rank];
    if (mine.next == mine.schedule.steps.size()) return false;
    if (mine.next == mine.schedule.rounds[mine.round].end) {
      ++mine.round;
      mine.round_began = mine.latest;
    }
    const Step& step = mine.schedule.steps[mine.next];
    if (step.action == Action::send) {
      mine.latest = mine.round_began + 1;
      under_way_.emplace(std::pair(rank, step.peer), mine.latest);
    } else if (!is_local(step.action)) {
      const auto [oldest, end] = under_way_.equal_range({step.peer, rank});
      if (oldest == end) return false;
      const unsigned sent = under_way_.extract(oldest).mapped();
      mine.latest = std::max(mine.latest, sent);
      arrows_.push_back({step.peer, rank, sent, step.action != Action::receive});
    }
    ++mine.next;
    return true;
  }

  std::vector<Progress> ranks_;
  std::multimap<std::pair<Rank, Rank>, unsigned> under_way_;
  std::vector<Arrow> arrows_;
};

// A column for each rank, under its socket and its node. Time runs down. Lengths are in inches.
class Chart {
 public:
  explicit Chart(const Layout& layout) : layout_(layout), x_(layout.size()) {
    std::vector<Rank> order(layout.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Rank rank) {
      return std::array{layout.nodes().unit_of(rank), layout.sockets().unit_of(rank), rank};
    });
    for (std::size_t i = 1; i < order.size(); ++i)
      x_[order[i]] = x_[order[i - 1]] + column + gap * boundary_between(order[i - 1], order[i]);
  }

  std::string describe(const std::string& title, const std::vector<Arrow>& arrows) {
    unsigned steps = 0;
    for (const Arrow& arrow : arrows) steps = std::max(steps, arrow.step);
    add_units("node", layout_.nodes(), 3, "#c9d7e8");
    add_units("socket", layout_.sockets(), 2, "#e6ecf4");
    for (Rank rank = 0; rank < layout_.size(); ++rank) add_rank(rank, steps);
    for (unsigned step = 1; step <= steps; ++step)
      text_ += fmt::format("  step{0} [label=\"step {0}\" shape=plain pos=\"{1:.2f},{2:.2f}!\"]\n",
                           step, -1.2 * column, (0.5 - step) * row);
    for (const auto [from, to, step, folded] : arrows)
      text_ += fmt::format("  r{}_{} -> r{}_{} [color=\"{}\" arrowhead={}]\n", from, step - 1, to,
                           step, colours[boundary_between(from, to)], folded ? "empty" : "normal");
    return fmt::format(R"(digraph plan {{
  graph [layout=neato splines=line pad=0.2 fontname=sans fontsize=11 label=< <br/><b>{}</b><br/><font
    color="{}">in a socket</font>, <font color="{}">between sockets</font>, <font
    color="{}">between nodes</font><br/>hollow head: reduced on arrival>]
  node [fontname=sans fontsize=10 shape=point width=0.04 color=gray]
  edge [arrowsize=0.7 penwidth=1.2]
{}}}
)",
                       title, colours[0], colours[1], colours[2], text_);
  }

 private:
  static constexpr double column = 0.42, gap = 0.12, row = 0.7, heading = 0.3;
  static constexpr std::array colours = {"#009e73", "#0072b2", "#d55e00"};

  unsigned boundary_between(Rank one, Rank other) const {
    if (layout_.nodes().unit_of(one) != layout_.nodes().unit_of(other)) return 2;
    return layout_.sockets().unit_of(one) != layout_.sockets().unit_of(other) ? 1 : 0;
  }

  void add_units(std::string_view kind, const Partition& units, int level, const char* colour) {
    for (std::uint32_t unit = 0; unit < units.units(); ++unit) {
      const auto [first, last] =
          std::ranges::minmax(units.members(unit), {}, [this](Rank rank) { return x_[rank]; });
      text_ += fmt::format(
          "  {0}{1} [label=\"{2}\" shape=box style=filled color=\"{3}\" fixedsize=shape "
          "width={4:.2f} height=0.25 pos=\"{5:.2f},{6:.2f}!\"]\n",
          kind, unit, first == last ? kind.substr(0, 1) : kind, colour,
          x_[last] - x_[first] + column, (x_[first] + x_[last]) / 2, (level - 0.3) * heading);
    }
  }

  void add_rank(Rank rank, unsigned steps) {
    text_ += fmt::format("  r{0} [label={0} shape=plain pos=\"{1:.2f},{2:.2f}!\"]\n", rank,
                         x_[rank], 0.7 * heading);
    for (unsigned step = 0; step <= steps; ++step)
      text_ +=
          fmt::format("  r{}_{} [pos=\"{:.2f},{:.2f}!\"]\n", rank, step, x_[rank], -row * step);
    if (steps > 0)
      text_ += fmt::format("  r{0}_0 -> r{0}_{1} [color=gray90 dir=none]\n", rank, steps);
  }

  const Layout& layout_;
  std::vector<double> x_;
  std::string text_;
};

}  // namespace

void draw(const std::filesystem::path& file, const Layout& layout, const Choice& choice,
          Rank root) {
  const std::string format = in_lower_case(file.extension().native());
  if (format != ".svg" && format != ".png" && format != ".pdf" && format != ".dot")
    throw UsageError(
        fmt::format("--draw: '{}' does not end in .svg, .png, .pdf or .dot", file.string()));
  if (layout.size() > most_ranks)
    throw UsageError(
        fmt::format("--draw: a picture has room for {} ranks, not {}", most_ranks, layout.size()));
  if (root >= layout.size())
    throw UsageError(fmt::format("--root: the last rank is {}, not {}", layout.size() - 1, root));
  if (choice.algorithm == nullptr) throw std::runtime_error("the host has no plan to draw");

  const CollectiveTraits& traits = traits_of(choice.algorithm->collective);
  std::string title = fmt::format("{}: {}", traits.name, choice.algorithm->name);
  if (traits.rooted) title += fmt::format(", root {}", root);
  const std::string chart = Chart(layout).describe(title, Timeline(layout, choice, root).arrows());
  write_atomically(
      file, format == ".dot" ? chart : tools::output_of({"dot", "-T" + format.substr(1)}, chart));
}

}  // namespace ucg::info
