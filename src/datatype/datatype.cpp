// Brings a datatype's runs into their simplest form.
#include "datatype/datatype.hpp"

#include <algorithm>

namespace ucg {
namespace {

using Run = Datatype::Run;

// Copying more runs into every datatype that uses them would cost more than a level of nesting.
constexpr std::size_t most_inlined_runs = 16;

std::ptrdiff_t span_of(const Run& run) {
  return static_cast<std::ptrdiff_t>(run.count) * run.stride;
}

// Takes away levels that have only one run, where the result is a run again.
Run without_nesting(Run run) {
  while (run.inner != nullptr && run.inner->runs().size() == 1) {
    const Run& only = run.inner->runs().front();
    if (only.count > 1 && run.count > 1 && run.stride != span_of(only)) break;
    run = {.offset = run.offset + only.offset,
           .count = run.count * only.count,
           .stride = only.count > 1 ? only.stride : run.stride,
           .bytes = only.bytes,
           .inner = only.inner};
  }
  return run;
}

}  // namespace

Datatype::Datatype(std::span<const Run> runs, std::ptrdiff_t extent,
                   std::vector<std::shared_ptr<const Datatype>> inners)
    : extent_(extent), inners_(std::move(inners)) {
  runs_.reserve(runs.size());
  for (const Run& run : runs)
    if (run.count > 0 && run.bytes > 0) append(run);
  if (runs_.size() < runs_.capacity() / 2) runs_.shrink_to_fit();
  for (Run& run : runs_) {
    run.start = size_;
    size_ += run.count * run.bytes;
    pieces_ += run.count;
  }
  if (std::ranges::any_of(runs_, [](const Run& run) { return run.inner != nullptr; })) pieces_ = 0;
  row_ = without_nesting({.count = 2, .stride = extent_, .bytes = size_, .inner = this});
}

void Datatype::append(Run run) {
  run = without_nesting(run);
  if (run.inner != nullptr && run.count == 1 && run.inner->runs_.size() <= most_inlined_runs) {
    for (Run part : run.inner->runs_) {
      part.offset += run.offset;
      append(part);
    }
    return;
  }
  if (run.inner == nullptr && run.stride == static_cast<std::ptrdiff_t>(run.bytes))
    run = {.offset = run.offset, .count = 1, .bytes = run.count * run.bytes};
  if (runs_.empty() || !extends_last(run)) runs_.push_back(run);
}

bool Datatype::extends_last(const Run& run) {
  Run& last = runs_.back();
  if (run.count > 1 || run.inner != last.inner) return false;
  const std::ptrdiff_t distance = run.offset - last.offset;
  if (last.count == 1 && run.inner == nullptr &&
      distance == static_cast<std::ptrdiff_t>(last.bytes)) {
    last.bytes += run.bytes;
    return true;
  }
  if (run.bytes != last.bytes) return false;
  if (last.count > 1) {
    if (distance != span_of(last)) return false;
    ++last.count;
    return true;
  }
  // Two alike may be chance, and a list packs faster if all of its runs have one item.
  if (runs_.size() < 2) return false;
  Run& before = runs_[runs_.size() - 2];
  if (before.count > 1 || before.bytes != run.bytes || before.inner != run.inner ||
      last.offset - before.offset != distance)
    return false;
  before.count = 3;
  before.stride = distance;
  runs_.pop_back();
  return true;
}

}  // namespace ucg
