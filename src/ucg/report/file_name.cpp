#include "ucg/report/file_name.hpp"

#include <unistd.h>

#include "util/host_name.hpp"
#include "util/text.hpp"

namespace ucg {

std::string job_id() {
  for (const char* variable :
       {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "PMIX_NAMESPACE"})
    if (std::string id = from_environment(variable); !id.empty()) return id;
  // MPICH's launcher names no job, but its process on this host is the ranks' parent.
  return std::to_string(from_environment("PMI_RANK").empty() ? getpid() : getppid());
}

std::optional<std::string> report_name(std::string_view pattern, Rank launcher_rank) {
  std::string name;
  bool writes = launcher_rank == 0;
  for (std::size_t at = 0; at < pattern.size();) {
    const bool is_field = pattern[at] == '%' && at + 1 < pattern.size();
    const std::string_view piece = pattern.substr(at, is_field ? 2 : 1);
    at += piece.size();
    writes |= piece == "%r";
    if (piece == "%r")
      name += std::to_string(launcher_rank);
    else if (piece == "%j")
      name += without('/', job_id());
    else if (piece == "%h")
      name += without('/', host_name());
    else if (piece == "%p")
      name += std::to_string(getpid());
    else
      name += piece == "%%" ? "%" : piece;
  }
  return writes ? std::optional(name) : std::nullopt;
}

bool is_spawned() {
  return !from_environment("OMPI_PARENT_PORT").empty() || from_environment("PMI_SPAWNED") == "1";
}

}  // namespace ucg
