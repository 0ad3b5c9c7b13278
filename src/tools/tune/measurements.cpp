#include "tools/tune/measurements.hpp"

#define CSV_IO_NO_THREAD
#include <fmt/core.h>
#include <libfccp/csv.h>

#include <cmath>
#include <stdexcept>

#include "select/text.hpp"
#include "topo/pretend.hpp"

namespace ucg::tune {
namespace {

constexpr unsigned format_version = 1;
constexpr std::size_t most_rows = 10'000'000;
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 31U;

// Blank lines, and the rows of bare commas that spreadsheets leave.
struct EmptyRow {
  static bool is_comment(const char* line) { return line[std::strspn(line, ", \t")] == '\0'; }
};

using Reader = io::CSVReader<10, io::trim_chars<' ', '\t'>, io::double_quote_escape<',', '"'>,
                             io::throw_on_overflow, EmptyRow>;

struct Row {
  unsigned version = 0;
  std::string machine, target, collective;
  Point point;
  std::string algorithm;
  Timing timing;
};

// Returns what is wrong with the row, if anything.
std::string add(const Row& row, Measurements& all) {
  const auto [nodes, ranks_per_node] = row.point.shape;
  const std::optional<Collective> collective = find_collective(in_lower_case(row.collective));
  if (row.version != format_version)
    return fmt::format("this UCG reads version {} of measurements, not {}", format_version,
                       row.version);
  if (!collective) return fmt::format("unknown collective '{:.70}'", row.collective);
  if (nodes == 0 || ranks_per_node == 0 || ranks_per_node > max_pretend_ranks / nodes ||
      row.point.shape.ranks() < 2)
    return fmt::format("a shape has from 2 to {} ranks", max_pretend_ranks);
  if (row.point.bytes > most_bytes) return "a size is at most 2 GiB";
  if (!std::isnormal(row.timing.microseconds) || row.timing.microseconds < 0 ||
      !std::isfinite(row.timing.noise) || row.timing.noise < 0)
    return "a time is above 0, and its noise is not below";
  const std::pair origin(in_lower_case(row.machine), in_lower_case(row.target));
  if (all.tables.empty()) std::tie(all.machine, all.target) = origin;
  if (origin != std::pair(all.machine, all.target))
    return "its machine or its target is not the first row's";
  if (!all.tables[*collective][row.point].emplace(in_lower_case(row.algorithm), row.timing).second)
    return "an earlier row has the same point and algorithm";
  return {};
}

}  // namespace

bool beats(Timing one, Timing other) {
  // Runs differ by more than the batches of one run can show.
  constexpr double least_noise = 0.02;
  const double noise = std::max(least_noise, 2 * std::hypot(one.noise, other.noise));
  return other.microseconds > one.microseconds * (1 + noise);
}

Measurements Measurements::read(const std::string& path) {
  Reader reader(path);
  reader.read_header(io::ignore_extra_column, "version", "machine", "target", "collective", "nodes",
                     "ranks_per_node", "bytes", "algorithm", "microseconds", "noise");
  Measurements all;
  for (Row row;
       reader.read_row(row.version, row.machine, row.target, row.collective, row.point.shape.nodes,
                       row.point.shape.ranks_per_node, row.point.bytes, row.algorithm,
                       row.timing.microseconds, row.timing.noise);) {
    const std::string fault =
        reader.get_file_line() > most_rows
            ? fmt::format("there are more than the limit of {} rows", most_rows)
            : add(row, all);
    if (!fault.empty())
      throw std::runtime_error(fmt::format("{}:{}: {}", path, reader.get_file_line(), fault));
  }
  for (const auto& [collective, table] : all.tables)
    for (const auto& [point, timings] : table)
      if (!timings.contains(baseline))
        throw std::runtime_error(fmt::format(
            "{}: {} of {} bytes on {}x{} ranks has no row for {}", path, traits_of(collective).name,
            point.bytes, point.shape.nodes, point.shape.ranks_per_node, baseline));
  return all;
}

std::string Measurements::csv() const {
  std::string text =
      "version,machine,target,collective,nodes,ranks_per_node,bytes,algorithm,microseconds,noise\n";
  for (const auto& [collective, table] : tables)
    for (const auto& [point, timings] : table)
      for (const auto& [algorithm, timing] : timings)
        text += fmt::format("{},\"{}\",{},{},{},{},{},{},{:.5g},{:.4f}\n", format_version,
                            without('"', machine), target, traits_of(collective).name,
                            point.shape.nodes, point.shape.ranks_per_node, point.bytes, algorithm,
                            timing.microseconds, timing.noise);
  return text;
}

Space space_of(Collective collective, const Table& table, bool in_blocks) {
  Point far;
  for (const auto& [point, timings] : table)
    far = {{std::max(far.shape.nodes, point.shape.nodes),
            std::max(far.shape.ranks_per_node, point.shape.ranks_per_node)},
           std::max(far.bytes, point.bytes)};
  return {collective, far.shape, far.bytes, in_blocks};
}

}  // namespace ucg::tune
