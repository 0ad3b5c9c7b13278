#include "mpi/core/communicator.hpp"

#include <array>
#include <utility>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"

namespace ucg::mpi {
namespace {

ucg_allgather_t allgather_by(Exchange& exchange) {
  return {.start = [](const void* mine, void* all, size_t bytes,
                      void* arg) { return static_cast<Exchange*>(arg)->start(mine, all, bytes); },
          .test = [](void* arg) { return static_cast<Exchange*>(arg)->test(); },
          .arg = &exchange};
}

}  // namespace

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  int inter = 0;
  check(PMPI_Comm_rank(handle, &rank_));
  check(PMPI_Comm_size(handle, &size_));
  check(PMPI_Comm_test_inter(handle, &inter));
  inter_ = inter != 0;
}

Communicator::~Communicator() {
  if (group_ != nullptr && generation_ == runtime::generation()) ucg_group_destroy(group_);
}

void Communicator::join(Form form) {
  if (group_ != nullptr) return;
  create_group(form);
  early_hints_.clear();
}

void Communicator::add_hints(const Hints& hints) {
  for (const auto& [collective, algorithm] : hints) {
    if (group_ == nullptr)
      early_hints_[collective] = algorithm;
    else if (!runtime::has_exited())
      ucg_group_set_algorithm(group_, collective, algorithm.c_str());
  }
}

void Communicator::create_group(Form form) {
  ucg_context_h context = runtime::context();
  std::array<char, MPI_MAX_OBJECT_NAME> name = {};
  int name_length = 0;
  check(PMPI_Comm_get_name(handle_, name.data(), &name_length));
  exchange_ = runtime::route().exchange(handle_);
  // Once this call returns, a second allgather could mix with the user's next one.
  const bool only_once = form != Form::blocking && !exchange_->is_private();
  std::array<const char*, UCG_COLLECTIVE_LAST> algorithms = {};
  for (const auto& [collective, algorithm] : early_hints_)
    algorithms[collective] = algorithm.c_str();
  ucg_group_params_t params = {
      .field_mask = UCG_GROUP_PARAM_FIELD_FLAGS | UCG_GROUP_PARAM_FIELD_READY |
                    UCG_GROUP_PARAM_FIELD_ALGORITHMS,
      .rank = static_cast<uint32_t>(rank_),
      .size = static_cast<uint32_t>(size_),
      .allgather = allgather_by(*exchange_),
      .flags = only_once ? uint64_t{UCG_GROUP_FLAG_SINGLE_ALLGATHER} : 0,
      .name = name.data(),
      .ready = [](ucs_status_t status,
                  void* arg) { static_cast<Communicator*>(arg)->finish_set_up(status); },
      .ready_arg = this,
      .algorithms = algorithms.data(),
      .algorithm_count = algorithms.size()};
  if (name_length > 0) params.field_mask |= UCG_GROUP_PARAM_FIELD_NAME;

  keep_alive_ = shared_from_this();
  generation_ = runtime::generation();
  if (ucg_group_create(context, &params, &group_) != UCS_OK) runtime::abort_job();
  if (ucg_context_has_device_memory(context)) runtime::needs_care = true;
}

void Communicator::finish_set_up(ucs_status_t status) {
  if (status != UCS_OK) runtime::abort_job();
  const std::shared_ptr<Communicator> until_return = std::move(keep_alive_);
  exchange_.reset();
}

}  // namespace ucg::mpi
