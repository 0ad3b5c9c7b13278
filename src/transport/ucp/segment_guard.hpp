// UCX lets the owner's whole group read and write its SysV segments. This takes that right away.
#pragma once

#include <set>

namespace ucg {

class SegmentGuard {
 public:
  // Notes the segments that are somebody else's.
  SegmentGuard();
  // For those that the process has made since. Returns false if another process has been quicker.
  bool restrict_to_owner() const;

 private:
  std::set<int> earlier_;
};

}  // namespace ucg
