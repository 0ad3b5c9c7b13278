#include "mpi/core/communicator.hpp"

#include <array>
#include <utility>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/runtime.hpp"
#include "util/hash.hpp"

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
  if (group_ != nullptr && generation_ == runtime::generation()) libucg.group_destroy(group_);
}

Derivation Communicator::derive_child(bool has_same_ranks) {
  return {derivation_.parent, hash_combine(derivation_.key, ++children_),
          has_same_ranks && derivation_.has_parents_ranks};
}

void Communicator::join(Form form) {
  if (group_ != nullptr) return;
  std::array<char, MPI_MAX_OBJECT_NAME> name = {};
  int name_length = 0;
  check(PMPI_Comm_get_name(handle_, name.data(), &name_length));
  std::array<const char*, UCG_COLLECTIVE_LAST> algorithms = {};
  for (const auto& [collective, algorithm] : early_hints_)
    algorithms[collective] = algorithm.c_str();
  ucg_group_params_t params = {.field_mask = UCG_GROUP_PARAM_FIELD_ALGORITHMS,
                               .rank = static_cast<uint32_t>(rank_),
                               .size = static_cast<uint32_t>(size_),
                               .name = name.data(),
                               .algorithms = algorithms.data(),
                               .algorithm_count = algorithms.size()};
  if (name_length > 0) params.field_mask |= UCG_GROUP_PARAM_FIELD_NAME;

  generation_ = runtime::generation();
  if (derivation_.parent && size_ > 1)
    derive_group(params);
  else
    set_up_group(params, form);
  early_hints_.clear();
}

void Communicator::wait_for_set_up() const {
  runtime::wait_until([this] { return !setting_up_; });
}

void Communicator::add_hints(const HintStrings& hints) {
  for (const auto& [collective, algorithm] : hints) {
    if (group_ == nullptr)
      early_hints_[collective] = algorithm;
    else
      libucg.group_set_algorithm(group_, collective, algorithm.c_str());
  }
}

void Communicator::derive_group(ucg_group_params_t params) {
  std::vector<uint32_t> ranks;
  if (!derivation_.has_parents_ranks) {
    ranks = runtime::adapter().ranks_in(derivation_.parent->members(), handle_);
    params.parent_ranks = ranks.data();
  }
  params.field_mask |= UCG_GROUP_PARAM_FIELD_PARENT;
  params.parent = derivation_.parent->group();
  params.key = derivation_.key;
  if (libucg.group_create(runtime::context(), &params, &group_) != UCS_OK) runtime::abort_job();
}

void Communicator::set_up_group(ucg_group_params_t params, Form form) {
  ucg_context_h context = runtime::context();
  exchange_ = runtime::adapter().exchange(handle_);
  params.field_mask |= UCG_GROUP_PARAM_FIELD_FLAGS | UCG_GROUP_PARAM_FIELD_READY;
  params.allgather = allgather_by(*exchange_);
  params.flags = UCG_GROUP_FLAG_CONNECT;
  // Once this call returns, a second allgather could mix with the user's next one.
  if (form != Form::blocking && !exchange_->is_private())
    params.flags |= UCG_GROUP_FLAG_SINGLE_ALLGATHER;
  params.ready = [](ucs_status_t status, void* arg) {
    static_cast<Communicator*>(arg)->finish_set_up(status);
  };
  params.ready_arg = this;
  keep_alive_ = shared_from_this();
  setting_up_ = true;
  if (libucg.group_create(context, &params, &group_) != UCS_OK) runtime::abort_job();
}

void Communicator::finish_set_up(ucs_status_t status) {
  if (status != UCS_OK) runtime::abort_job();
  const std::shared_ptr<Communicator> until_return = std::move(keep_alive_);
  exchange_.reset();
  setting_up_ = false;
}

}  // namespace ucg::mpi
