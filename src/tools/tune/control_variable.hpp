// An integer that the MPI library lets a tool set, through MPI_T.
#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include "mpi/abi/mpi.hpp"

namespace ucg::tune {

class ControlVariable {
 public:
  explicit ControlVariable(std::string name) : name_(std::move(name)) {
    require(PMPI_T_cvar_get_index(name_.c_str(), &index_));
    std::array<char, 4096> description{};
    int name_length = 0;
    int length = description.size();
    int unused = 0;
    MPI_Datatype type{};
    require(PMPI_T_cvar_get_info(index_, nullptr, &name_length, &unused, &type, &values_,
                                 description.data(), &length, &unused, &unused));
    description_ = description.data();
  }

  const std::string& description() const { return description_; }
  MPI_T_enum values() const { return values_; }

  void write(int value) const {
    MPI_T_cvar_handle handle = nullptr;
    int count = 0;
    require(PMPI_T_cvar_handle_alloc(index_, nullptr, &handle, &count));
    const int status = PMPI_T_cvar_write(handle, &value);
    PMPI_T_cvar_handle_free(&handle);
    require(status);
  }

 private:
  void require(int status) const {
    if (status != MPI_SUCCESS) throw std::runtime_error("this MPI does not let MPI_T set " + name_);
  }

  std::string name_, description_;
  int index_ = 0;
  MPI_T_enum values_ = nullptr;
};

}  // namespace ucg::tune
