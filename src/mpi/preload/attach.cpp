// The adapter's first call, before the MPI library starts.
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "mpi/abi/mpi.hpp"
#include "mpi/core/libucg.hpp"
#include "mpi/core/startup.hpp"
#include "mpi/preload/interpose.hpp"
#include "mpi/stub/stub.h"
#include "mpi/watcher.h"
#include "util/text.hpp"

namespace ucg::mpi {
namespace {

// The component knows the insides of the one library that it was built for.
bool fits_component(const std::string& version) {
  std::error_code absent;
  return std::filesystem::equivalent(UCG_COMPONENT_LIBRARY, library_path(), absent) &&
         version.starts_with("Open MPI v" UCG_COMPONENT_RELEASE ".") &&
         access((library_folder() + "openmpi/mca_coll_ucg.so").c_str(), R_OK) == 0;
}

void offer_component() {
  // The variable replaces the default, without which Open MPI finds none of its own components.
  std::string others = from_environment("OMPI_MCA_mca_base_component_path");
  if (others.empty()) others = from_environment("OMPI_MCA_mca_component_path");
  if (others.empty())
    others = UCG_COMPONENT_FOLDER ":" + from_environment("HOME") + "/.openmpi/components";
  unsetenv("OMPI_MCA_mca_component_path");
  setenv("OMPI_MCA_mca_base_component_path", (library_folder() + "openmpi:" + others).c_str(), 1);

  const std::string allowed = from_environment("OMPI_MCA_coll");
  if (!allowed.empty() && !allowed.starts_with('^') && allowed.find("ucg") == std::string::npos)
    setenv("OMPI_MCA_coll", (allowed + ",ucg").c_str(), 1);
  ucg_tell_watcher(
      "Open MPI did not select UCG's component; see its variables coll and coll_ucg_priority");
}

ucg_takes_t attach_to_open_mpi() {
  const std::string version = library_version();
  if (!startup::is_turned_off() && fits_component(version)) {
    offer_component();
    is_beside_component = true;
    return UCG_TAKES_FEW;
  }
  // Others may differ in the internal functions that UCG calls. A vendor's banner tells nothing.
  const bool is_4 = version.starts_with("Open MPI v4.");
  if (version.starts_with("Open MPI v") && !is_4 && !version.starts_with("Open MPI v5."))
    throw std::runtime_error("UCG knows Open MPI 4 and 5, but this is " +
                             version.substr(0, version.find(',')));
  if (is_4) setenv("OMPI_MCA_coll_ucg_priority", "-1", 1);  // in case the site has the component
  return UCG_TAKES_ALL;
}

}  // namespace
}  // namespace ucg::mpi

ucg_takes_t ucg_adapter_attach(void* library) {
  using namespace ucg::mpi;
  try {
    bind_library(library);
    return abi == Abi::openmpi ? attach_to_open_mpi() : UCG_TAKES_ALL;
  } catch (const std::exception& error) {
    ucg_stay_out(ucg::printable(error.what()).c_str(),
                 !startup::is_turned_off() && ucg_launcher_rank() <= 0);
    return UCG_TAKES_NONE;
  }
}
