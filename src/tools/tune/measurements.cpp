#include "tools/tune/measurements.hpp"

#define CSV_IO_NO_THREAD
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libfccp/csv.h>

#include <cmath>
#include <functional>
#include <span>
#include <stdexcept>

#include "select/rules/host_algorithms.hpp"
#include "select/rules/source.hpp"
#include "tools/csv.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg::tune {
namespace {

constexpr unsigned format_version = 2;
constexpr std::size_t most_bytes_in_file = 256 << 20U;
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 31U;

namespace column {
enum Index : std::uint8_t {
  version,
  machine,
  target,
  collective,
  nodes,
  ranks_per_node,
  bytes,
  algorithm,
  microseconds,
  noise,
  run
};
}  // namespace column
constexpr std::array columns = {"version",      "machine",        "target", "collective",
                                "nodes",        "ranks_per_node", "bytes",  "algorithm",
                                "microseconds", "noise",          "run"};
using Cells = std::array<const char*, columns.size()>;

// Blank lines, comments, and the rows of bare separators that spreadsheets leave.
struct EmptyRow {
  static bool is_comment(const char* line) {
    const char first = line[std::strspn(line, ",;|\" \t")];
    return first == '\0' || first == '#';
  }
};

// The rows of a file in lower case, from its header on. Titles may stand above that.
class Rows {
 public:
  using Visit = std::function<void(const Cells&)>;

  explicit Rows(const Source& source) : source_(source) {
    std::string_view rest = source.text();
    for (; !rest.empty(); ++lines_above_) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      const auto names = [line](const char* column) {
        return line.find(column) != std::string::npos;
      };
      if (std::ranges::count_if(columns, names) > std::ssize(columns) / 2 &&
          !EmptyRow::is_comment(std::string(line).c_str())) {
        separator_ = std::ranges::max({',', ';', '\t', '|'}, {},
                                      [line](char each) { return std::ranges::count(line, each); });
        text_ = rest;
        constexpr std::string_view spelt_out = "ranks per node";
        if (const std::size_t at = line.find(spelt_out); at != std::string::npos)
          text_.replace(at, spelt_out.size(), columns[column::ranks_per_node]);
        return;
      }
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    }
    source.fail(1, fmt::format("no line names the columns {}", fmt::join(columns, ", ")));
  }

  char separator() const { return separator_; }

  // `visit` may throw std::invalid_argument.
  void for_each(const Visit& visit) const {
    switch (separator_) {
      case ',': read<','>(visit); break;
      case ';': read<';'>(visit); break;
      case '|': read<'|'>(visit); break;
      default: read<'\t'>(visit); break;
    }
  }

 private:
  template <char separator>
  void read(const Visit& visit) const {
    io::CSVReader<columns.size(), io::trim_chars<' ', '\t'>,
                  io::double_quote_escape<separator, '"'>, io::throw_on_overflow, EmptyRow>
        reader("the measurements", text_.data(), text_.data() + text_.size());
    reader.set_file_line(lines_above_);
    try {
      std::apply(
          [&](auto... names) {
            reader.read_header(io::ignore_extra_column | io::ignore_missing_column, names...);
          },
          columns);
      for (const char* name : std::span(columns).first(column::run))
        if (!reader.has_column(name))
          throw std::invalid_argument(fmt::format("the column {} is missing", name));
      for (Cells cells{};
           std::apply([&](auto&... each) { return reader.read_row(each...); }, cells);)
        visit(cells);
    } catch (const io::error::base& error) {
      source_.fail(reader.get_file_line(), printable(error.what()));
    } catch (const std::invalid_argument& error) {
      source_.fail(reader.get_file_line(), error.what());
    }
  }

  const Source& source_;
  std::string text_;
  unsigned lines_above_ = 0;
  char separator_ = ',';
};

// That of the first time or noise that shows one.
std::optional<char> decimal_mark_in(const Rows& rows) {
  std::optional<char> mark;
  rows.for_each([&mark](const Cells& cells) {
    for (const column::Index index : {column::microseconds, column::noise})
      if (!mark) mark = tools::decimal_mark_of(cells[index]);
  });
  return mark || rows.separator() != ',' ? mark : '.';
}

// Every name gets a model, so their number must be bounded.
std::string algorithm_named(std::string_view name, Collective tuned, std::string_view library) {
  if (library == "ucg" || library == "guidelines") {
    if (const auto choice = parse_hint(tuned, name)) return spelling_of(*choice);
  } else if (name == baseline || find_host_algorithm(open_mpi_algorithms(tuned), name) != nullptr ||
             find_host_algorithm(mpich_algorithms(tuned), name) != nullptr) {
    return std::string(name);
  }
  throw std::invalid_argument(
      fmt::format("it names an unknown algorithm, {:.70}", printable(name)));
}

void require(bool holds, std::string_view cause) {
  if (!holds) throw std::invalid_argument(std::string(cause));
}

void add(const Cells& cells, std::optional<char> mark, Measurements& all) {
  const auto text = [&](column::Index index) {
    return std::string(tools::text_in(trimmed(cells[index])));
  };
  const auto number = [&](column::Index index) {
    try {
      return tools::number_in(cells[index], mark);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}: {}", columns[index], error.what()));
    }
  };
  const auto whole = [&](column::Index index, std::uint64_t most) {
    const double value = number(index);
    if (value >= 0 && value <= static_cast<double>(most) && value == std::floor(value))
      return static_cast<std::uint32_t>(value);
    throw std::invalid_argument(fmt::format("{}: {} is not a whole number from 0 to {}",
                                            columns[index], in_quotes(cells[index]), most));
  };

  // A row of units or of totals names no measurement.
  if (text(column::collective).empty() && text(column::algorithm).empty()) return;
  const std::uint32_t written = whole(column::version, UINT32_MAX);
  if (written < 1 || written > format_version)
    throw std::invalid_argument(
        fmt::format("this UCG reads versions 1 and 2 of measurements, not {}", written));
  require(written == 1 || cells[column::run] != nullptr, "the column run is missing");
  const std::uint32_t run = written == 1 ? 1 : whole(column::run, 1 + all.repeats.size());
  require(run > 0, "runs count from 1");
  all.has_repeats |= written > 1;
  const std::optional<Collective> tuned = find_collective(as_name(cells[column::collective]));
  if (!tuned)
    throw std::invalid_argument("unknown collective " + in_quotes(cells[column::collective]));
  const Point point{{whole(column::nodes, max_simulated_ranks),
                     whole(column::ranks_per_node, max_simulated_ranks)},
                    whole(column::bytes, most_bytes)};
  const std::uint64_t ranks = std::uint64_t{point.shape.nodes} * point.shape.ranks_per_node;
  if (ranks < 2 || ranks > max_simulated_ranks)
    throw std::invalid_argument(fmt::format("a shape has from 2 to {} ranks", max_simulated_ranks));
  const Timing timing{number(column::microseconds), number(column::noise)};
  require(std::isnormal(timing.microseconds) && timing.microseconds > 0 &&
              std::isfinite(timing.noise) && timing.noise >= 0,
          "a time is above 0, and its noise is not below");
  if (all.target.empty())
    std::tie(all.machine, all.target) = std::pair(text(column::machine), text(column::target));
  require(text(column::machine) == all.machine && text(column::target) == all.target,
          "its machine or its target is not the first row's");
  const std::string name = algorithm_named(text(column::algorithm), *tuned, all.target);
  require(
      (run == 1 ? all.tables : all.repeats.at(run - 2))[*tuned][point].emplace(name, timing).second,
      "an earlier row has the same point and algorithm");
}

}  // namespace

bool beats(Timing one, Timing other) {
  // Runs differ by more than the batches of one run can show.
  constexpr double least_noise = 0.02;
  const double noise = std::max(least_noise, 2 * std::hypot(one.noise, other.noise));
  return other.microseconds > one.microseconds * (1 + noise);
}

Measurements Measurements::read(const std::string& path) {
  const Source source = Source::read(path, most_bytes_in_file);
  const Rows rows(source);
  const std::optional<char> mark = decimal_mark_in(rows);
  Measurements all{.has_repeats = false};
  rows.for_each([&](const Cells& cells) { add(cells, mark, all); });
  for (const auto* tables : {&all.tables, all.repeats.data(), &all.repeats[1]})
    for (const auto& [collective, table] : *tables)
      for (const auto& [point, timings] : table)
        if (!timings.contains(baseline))
          throw std::runtime_error(
              fmt::format("{}: {} of {} bytes on {}x{} ranks has no row for {}", path,
                          traits_of(collective).name, point.bytes, point.shape.nodes,
                          point.shape.ranks_per_node, baseline));
  return all;
}

std::string Measurements::csv() const {
  std::string text = fmt::format("{}\n", fmt::join(columns, ","));
  for (std::size_t run = 1; run <= 1 + repeats.size(); ++run)
    for (const auto& [collective, table] : run == 1 ? tables : repeats.at(run - 2))
      for (const auto& [point, timings] : table)
        for (const auto& [algorithm, timing] : timings)
          text += fmt::format("{},{},{},{},{},{},{},{},{:.5g},{:.4f},{}\n", format_version,
                              tools::csv_cell(machine), target, traits_of(collective).name,
                              point.shape.nodes, point.shape.ranks_per_node, point.bytes, algorithm,
                              timing.microseconds, timing.noise, run);
  return text;
}

bool Measurements::empty() const {
  return std::ranges::all_of(tables, [](const auto& entry) { return entry.second.empty(); });
}

bool is_disturbed(const Timings& timings) { return timings.at(baseline).noise > 0.25; }

bool Measurements::is_disturbed() const {
  std::size_t points = 0;
  std::size_t disturbed = 0;
  for (const auto& [collective, table] : tables)
    for (const auto& [point, timings] : table) {
      ++points;
      disturbed += tune::is_disturbed(timings) ? 1 : 0;
    }
  return 3 * disturbed > points;
}

Space space_of(Collective collective, const Table& table, bool in_blocks) {
  Point far;
  for (const auto& [point, timings] : table)
    far = {{std::max(far.shape.nodes, point.shape.nodes),
            std::max(far.shape.ranks_per_node, point.shape.ranks_per_node)},
           std::max(far.bytes, point.bytes)};
  if (std::uint64_t{far.shape.nodes} * far.shape.ranks_per_node > max_simulated_ranks)
    throw std::runtime_error(fmt::format(
        "the shapes of {} span {}x{} ranks, more than the limit of {}", traits_of(collective).name,
        far.shape.nodes, far.shape.ranks_per_node, max_simulated_ranks));
  const Space regular(collective, far.shape, far.bytes, in_blocks);
  std::vector<Point> points;
  for (const auto& [point, timings] : table) points.push_back(point);
  return std::ranges::includes(regular.points(), points) ? regular : Space(points);
}

}  // namespace ucg::tune
