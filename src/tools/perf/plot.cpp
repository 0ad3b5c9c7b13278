#include "tools/perf/plot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/process.hpp"
#include "util/files.hpp"
#include "util/printable.hpp"

namespace ucg::perf {
namespace {

constexpr const char* script = R"(
set terminal svg size 960,{height} font 'sans,13' noenhanced background 'white'
set multiplot layout 1,2 title {title} margins screen 0.11, 0.98, {bottom}, {top} spacing 0.1
set logscale x 2
set format x '%.0b%B'
set xrange [{least}/1.2:{most}*1.2]
set xtics 1, ({most} > 512 * {least} ? 8 : 2)
set xlabel 'bytes'
set grid
set pointsize 0.5

set logscale y
set ylabel 'microseconds a call'
set key at screen 0.11, {key_top} left top horizontal maxcolumns 1 Left reverse
plot {latencies} keyentry with lines dashtype 2 linecolor 'gray40' title 'the host MPI'

unset logscale y
unset key
set yrange [0:1<*]
set ylabel "speed-up: the host's time over UCG's"
plot {speedups} 1 with lines linecolor 'gray40' dashtype 2
unset multiplot
)";

std::string gnuplot(std::string_view commands) {
  return tools::output_of({"gnuplot", "--default-settings"}, commands);
}

// Nothing is special between single quotes but those themselves, and the end of the line.
std::string literal(std::string_view text) {
  std::string word = "'";
  for (const char letter : printable(text)) word.append(letter == '\'' ? 2 : 1, letter);
  return word + "'";
}

}  // namespace

Plot::Plot(std::string file, std::string title) : file_(std::move(file)), title_(std::move(title)) {
  // Better now than after all the timing.
  gnuplot("");
  require_writable(file_);
}

void Plot::add(const std::string& curve, std::uint64_t bytes, double ucg_us, double host_us) {
  if (bytes == 0) return;
  least_ = std::min(least_, bytes);
  most_ = std::max(most_, bytes);
  auto found = std::ranges::find(curves_, curve, &Curve::name);
  if (found == curves_.end()) found = curves_.insert(found, {curve});
  found->points += fmt::format("{} {} {}\n", bytes, ucg_us, host_us);
}

void Plot::draw() const {
  std::string data;
  std::string latencies;
  std::string speedups;
  for (unsigned index = 1; const auto& [name, points] : curves_) {
    const std::string style =
        fmt::format("with linespoints linecolor {} pointtype {}", index, 7 + index / 9 * 2);
    data += fmt::format("$curve{} << END\n{}END\n", index, points);
    latencies += fmt::format(
        "$curve{0} using 1:2 smooth unique {1} linewidth 2 title {2}, "
        "'' using 1:3 smooth unique with lines linecolor {0} dashtype 2 notitle, ",
        index, style, literal(name));
    speedups +=
        fmt::format("$curve{} using 1:($3/$2) smooth unique {} linewidth 2, ", index, style);
    ++index;
  }
  const double key = 20.0 * static_cast<double>(curves_.size() + 1);  // its height
  const double height = 400 + key;
  ResultFile(file_).write(gnuplot(
      data + fmt::format(fmt::runtime(script), fmt::arg("title", literal(title_)),
                         fmt::arg("least", least_), fmt::arg("most", most_),
                         fmt::arg("height", height), fmt::arg("top", 1 - 40 / height),
                         fmt::arg("bottom", (key + 65) / height),
                         fmt::arg("key_top", (key + 5) / height), fmt::arg("latencies", latencies),
                         fmt::arg("speedups", speedups))));
}

}  // namespace ucg::perf
