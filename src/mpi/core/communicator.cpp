#include "mpi/core/communicator.hpp"

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "mpi/core/bridge.hpp"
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

Communicator::Communicator(Derivation derivation, const std::vector<uint32_t>& members, int rank)
    : rank_(rank),
      size_(static_cast<int>(members.size())),
      generation_(runtime::generation()),
      handle_(MPI_COMM_NULL),
      derivation_(std::move(derivation)) {
  std::array<const char*, UCG_COLLECTIVE_LAST> algorithms = {};
  algorithms.fill("auto");
  const ucg_group_params_t params = {.field_mask = UCG_GROUP_PARAM_FIELD_NAME |
                                                   UCG_GROUP_PARAM_FIELD_ALGORITHMS |
                                                   UCG_GROUP_PARAM_FIELD_PARENT,
                                     .rank = static_cast<uint32_t>(rank_),
                                     .size = static_cast<uint32_t>(size_),
                                     .name = "an intercommunicator's part",
                                     .algorithms = algorithms.data(),
                                     .algorithm_count = algorithms.size(),
                                     .parent = derivation_.parent->group(),
                                     .parent_ranks = members.data(),
                                     .key = derivation_.key};
  if (libucg.group_create(runtime::context(), &params, &group_) != UCS_OK) runtime::abort_job();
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
  std::array<char, MPI_MAX_OBJECT_NAME> own_name = {};
  int name_length = 0;
  check(PMPI_Comm_get_name(handle_, own_name.data(), &name_length));
  std::string name = own_name.data();
  if (is_neighborhood_) name = name.empty() ? "a topology" : "the topology of " + name;
  std::array<const char*, UCG_COLLECTIVE_LAST> algorithms = {};
  for (const auto& [collective, algorithm] : early_hints_)
    algorithms[collective] = algorithm.c_str();
  ucg_group_params_t params = {
      .field_mask = UCG_GROUP_PARAM_FIELD_ALGORITHMS | UCG_GROUP_PARAM_FIELD_ORIGIN,
      .rank = static_cast<uint32_t>(rank_),
      .size = static_cast<uint32_t>(size_),
      .name = name.c_str(),
      .algorithms = algorithms.data(),
      .algorithm_count = algorithms.size(),
      .origin = origin};
  if (!name.empty()) params.field_mask |= UCG_GROUP_PARAM_FIELD_NAME;

  generation_ = runtime::generation();
  if (derivation_.parent && size_ > 1)
    derive_group(params);
  else
    set_up_group(params, form);
  early_hints_.clear();
}

// It has a group of its own, since Open MPI spares a rank a call in which it has no data. That rank
// would then count the other collectives differently.
void Communicator::join_neighbors(Form form) {
  if (neighborhood_) return;
  std::optional<Neighbors> neighbors = Neighbors::of(handle_);
  if (!neighbors) return;
  auto made = std::make_shared<Communicator>(handle_);
  made->derivation_ = derivation_;
  made->derivation_.key = hash_combine(derivation_.key, 0);  // children count from 1
  made->is_neighborhood_ = true;
  made->neighbors_ = std::move(*neighbors);
  const std::vector<ucg_edge_t> incoming = made->neighbors_.incoming();
  const std::vector<ucg_edge_t> outgoing = made->neighbors_.outgoing();
  made->join(form);
  check(to_mpi(libucg.group_set_neighbors(made->group_, incoming.data(), incoming.size(),
                                          outgoing.data(), outgoing.size())));
  neighborhood_ = std::move(made);
}

Bridge* Communicator::bridge() {
  if (!bridge_ && derivation_.parent)
    bridge_ = std::make_unique<Bridge>(
        *this, derivation_, runtime::adapter().ranks_in(derivation_.parent->members(), handle_));
  return bridge_.get();
}

void Communicator::forget_handle() {
  handle_ = MPI_COMM_NULL;
  if (neighborhood_) neighborhood_->handle_ = MPI_COMM_NULL;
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
  params.flags |= form != Form::blocking && !exchange_->is_private()
                      ? UCG_GROUP_FLAG_SINGLE_ALLGATHER
                      : UCG_GROUP_FLAG_MORE_ALLGATHERS;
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
