// Finds members whose arguments or hints differ, by reducing a summary of each one's call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "ucg/arguments.hpp"
#include "ucg/config/hints.hpp"

namespace ucg {

class ArgumentCheck {
 public:
  ArgumentCheck(const Hints& hints, Rank rank);
  // Makes the arguments count as well.
  void add(const Arguments& arguments, Rank size);

  // An associative op, in the form of ucg_user_op_t, for ranks in order.
  static void combine(const void* left, void* right, std::size_t count, void* unused);

  // Of a fingerprint that combines all members': the first difference, or nothing.
  std::string describe_difference() const;

 private:
  struct Facts {
    std::uint64_t bytes = 0;
    std::uint64_t counts_hash = 0;
    std::uint64_t element_size = 0;
    Rank root = 0;
    ucg_type_t type = UCG_TYPE_LAST;
    ucg_op_t op = UCG_OP_LAST;
    Collective collective = Collective::barrier;
    bool commutative = true;
    bool in_place = false;
    Hints hints;

    bool operator==(const Facts&) const = default;
  };
  struct Witness {
    Facts facts;
    std::uint64_t rank;
  };

  void add_private_counts(const Operands& operands, Rank size);
  void add_edges(const Neighbors& neighbors, const Operands& operands);

  Witness first_;
  Witness other_;  // the first that differs from `first_`, if any does
  // Each message adds a hash of its ends and length here when sent, and takes it away when
  // received.
  std::uint64_t balance_ = 0;
};

}  // namespace ucg
