// A datatype as the C API hands it out.
#pragma once

#include <ucg/ucg.h>

#include <memory>

#include "datatype/datatype.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the C API's name
struct ucg_datatype : ucg::Datatype {
  using Datatype::Datatype;

  // The caller's share in it. Datatypes that are made from it have others.
  std::shared_ptr<const ucg::Datatype> callers_share;
};
