// The points at which a job's hot spots are tuned, and what the rules will gain that job.
#pragma once

#include <map>
#include <vector>

#include "tools/tune/options.hpp"
#include "tools/tune/verdicts.hpp"

namespace ucg::tune {

class JobPoints {
 public:
  // Says what it cannot tune. Throws std::runtime_error if that is everything.
  JobPoints(const Options& options, Shape allocation, bool in_blocks);

  std::map<Collective, Space> spaces() const;
  void print_gain(const Measurements& measurements) const;

 private:
  struct Entry {
    HotSpot spot;
    Collective collective;
    std::vector<Point> points;
    bool knows_size;
  };

  double all_seconds_;
  std::vector<Entry> entries_;
};

}  // namespace ucg::tune
