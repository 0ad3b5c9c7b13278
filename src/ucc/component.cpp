// The component that hands calls to UCC.
#include <ucc/api/ucc.h>
#include <ucg/component.h>

#include <array>
#include <memory>
#include <new>
#include <optional>
#include <utility>

namespace ucg::ucc {
namespace {

ucs_status_t to_ucs(ucc_status_t status) {
  if (status == UCC_OK) return UCS_OK;
  if (status == UCC_ERR_NO_MEMORY) return UCS_ERR_NO_MEMORY;
  if (status == UCC_ERR_NOT_SUPPORTED) return UCS_ERR_UNSUPPORTED;
  return status > 0 ? UCS_INPROGRESS : UCS_ERR_IO_ERROR;
}

template <typename Object, auto release>
using Owned = std::unique_ptr<Object, decltype([](Object* object) { release(object); })>;

void destroy_team(ucc_team_h team) {
  while (ucc_team_destroy(team) == UCC_INPROGRESS) {
  }
}

// Both in the order of ucg/types.h, as far as UCC's CPU kernels go.
constexpr auto types = std::to_array<ucc_datatype_t>(
    {UCC_DT_UINT8, UCC_DT_UINT16, UCC_DT_UINT32, UCC_DT_UINT64, UCC_DT_INT8, UCC_DT_INT16,
     UCC_DT_INT32, UCC_DT_INT64, UCC_DT_FLOAT32, UCC_DT_FLOAT64});
constexpr std::array ops = {UCC_OP_SUM, UCC_OP_PROD, UCC_OP_MIN,  UCC_OP_MAX, UCC_OP_LAND,
                            UCC_OP_LOR, UCC_OP_LXOR, UCC_OP_BAND, UCC_OP_BOR, UCC_OP_BXOR};

ucc_memory_type_t memory_type_of(const ucg_component_call_t& call) {
  switch (call.memory_type) {
    case UCS_MEMORY_TYPE_HOST: return UCC_MEMORY_TYPE_HOST;
    case UCS_MEMORY_TYPE_CUDA: return UCC_MEMORY_TYPE_CUDA;
    case UCS_MEMORY_TYPE_ROCM: return UCC_MEMORY_TYPE_ROCM;
    default: return UCC_MEMORY_TYPE_UNKNOWN;
  }
}

struct Kind {
  ucc_coll_type_t type;
  bool reduces, sends_to_each, receives_from_each;
};

std::optional<Kind> kind_of(ucg_collective_t collective) {
  switch (collective) {
    case UCG_BARRIER: return Kind{UCC_COLL_TYPE_BARRIER, false, false, false};
    case UCG_BCAST: return Kind{UCC_COLL_TYPE_BCAST, false, false, false};
    case UCG_ALLREDUCE: return Kind{UCC_COLL_TYPE_ALLREDUCE, true, false, false};
    case UCG_REDUCE: return Kind{UCC_COLL_TYPE_REDUCE, true, false, false};
    case UCG_ALLGATHER: return Kind{UCC_COLL_TYPE_ALLGATHER, false, false, true};
    case UCG_ALLTOALL: return Kind{UCC_COLL_TYPE_ALLTOALL, false, true, true};
    case UCG_GATHER: return Kind{UCC_COLL_TYPE_GATHER, false, false, true};
    case UCG_SCATTER: return Kind{UCC_COLL_TYPE_SCATTER, false, true, false};
    case UCG_REDUCE_SCATTER_BLOCK: return Kind{UCC_COLL_TYPE_REDUCE_SCATTER, true, true, false};
    default: return std::nullopt;
  }
}

// Each team has a library and a context of its own. Such a context knows all of its members, which
// UCC's hierarchy and SHARP need, and threads with different groups share nothing.
class Team {
 public:
  explicit Team(const ucg_team_params_t& members) : members_(members) {}

  ucc_status_t create() {
    ucc_lib_config_h library_settings = nullptr;
    ucc_status_t status = ucc_lib_config_read(nullptr, nullptr, &library_settings);
    if (status != UCC_OK) return status;
    const ucc_lib_params_t library_params{.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE,
                                          .thread_mode = UCC_THREAD_SINGLE};
    ucc_lib_h library = nullptr;
    status = ucc_init(&library_params, library_settings, &library);
    ucc_lib_config_release(library_settings);
    if (status != UCC_OK) return status;
    library_.reset(library);

    ucc_context_config_h context_settings = nullptr;
    status = ucc_context_config_read(library, nullptr, &context_settings);
    if (status != UCC_OK) return status;
    const ucc_context_params_t context_params{.mask = UCC_CONTEXT_PARAM_FIELD_OOB,
                                              .oob = out_of_band()};
    ucc_context_h context = nullptr;
    status = ucc_context_create(library, &context_params, context_settings, &context);
    ucc_context_config_release(context_settings);
    if (status != UCC_OK) return status;
    context_.reset(context);

    const ucc_team_params_t team_params{
        .mask = UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE | UCC_TEAM_PARAM_FIELD_OOB,
        .ep = members_.rank,
        .ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG,
        .oob = out_of_band()};
    status = ucc_team_create_post(&context, 1, &team_params, &pending_);
    return status == UCC_OK ? UCC_INPROGRESS : status;
  }

  ucc_status_t prepare(const ucg_component_call_t& call) {
    const std::optional<Kind> kind = kind_of(call.collective);
    if (!kind || call.type >= types.size() || (kind->reduces && call.op >= ops.size()))
      return UCC_ERR_NOT_SUPPORTED;
    const auto buffer = [&](const void* address, bool for_each) {
      return ucc_coll_buffer_info_t{const_cast<void*>(address),
                                    call.count * (for_each ? members_.size : 1), types[call.type],
                                    memory_type_of(call)};
    };
    ucc_coll_args_t arguments{.coll_type = kind->type,
                              .op = kind->reduces ? ops[call.op] : UCC_OP_SUM,
                              .root = call.root};
    if (call.in_place) {
      arguments.mask = UCC_COLL_ARGS_FIELD_FLAGS;
      arguments.flags = UCC_COLL_ARGS_FLAG_IN_PLACE;
    }
    arguments.src.info = buffer(call.collective == UCG_BCAST ? call.recv_buffer : call.send_buffer,
                                kind->sends_to_each);
    arguments.dst.info = buffer(call.recv_buffer, kind->receives_from_each);
    ucc_coll_req_h request = nullptr;
    const ucc_status_t status = ucc_collective_init(&arguments, &request, team_.get());
    if (status == UCC_OK) prepared_.reset(request);
    return status;
  }

  ucc_status_t start() {
    running_ = std::move(prepared_);
    const ucc_status_t status = ucc_collective_post(running_.get());
    return status < 0 ? status : test();
  }

  ucc_status_t test() {
    ucc_context_progress(context_.get());
    ucc_status_t status = UCC_OK;
    if (pending_ != nullptr) {
      status = ucc_team_create_test(pending_);
      has_formed_ = status == UCC_OK;
      if (has_formed_) team_.reset(std::exchange(pending_, nullptr));
    } else if (running_) {
      status = ucc_collective_test(running_.get());
      if (status == UCC_OK) running_.reset();
    }
    return status;
  }

 private:
  // UCC also wants a barrier as a context ends. That must not wait, so it counts as done.
  ucc_oob_coll_t out_of_band() {
    const auto allgather = [](void* mine, void* all, std::size_t bytes, void* self,
                              void** request) {
      const Team& it = *static_cast<Team*>(*request = self);
      return it.has_formed_ || it.members_.allgather(mine, all, bytes, it.members_.arg) == UCS_OK
                 ? UCC_OK
                 : UCC_ERR_NO_MESSAGE;
    };
    const auto done = [](void*) { return UCC_OK; };
    return {allgather, done, done, this, members_.size, members_.rank};
  }

  const ucg_team_params_t& members_;
  bool has_formed_ = false;
  Owned<ucc_lib_info, ucc_finalize> library_;
  Owned<ucc_context, ucc_context_destroy> context_;
  ucc_team_h pending_ = nullptr;  // UCC cannot destroy a team that has not come about
  Owned<ucc_team, destroy_team> team_;
  Owned<ucc_coll_req, ucc_collective_finalize> prepared_, running_;
};

Team& team_at(void* handle) { return *static_cast<Team*>(handle); }

constexpr ucg_component_t functions = {
    .version = UCG_COMPONENT_VERSION,
    .create_team =
        [](const ucg_team_params_t* members, void** team) {
          *team = new (std::nothrow) Team(*members);
          return *team != nullptr ? to_ucs(team_at(*team).create()) : UCS_ERR_NO_MEMORY;
        },
    .destroy_team = [](void* team) { const std::unique_ptr<Team> owned(&team_at(team)); },
    .prepare =
        [](void* team, const ucg_component_call_t* call) {
          return to_ucs(team_at(team).prepare(*call));
        },
    .start = [](void* team) { return to_ucs(team_at(team).start()); },
    .test = [](void* team) { return to_ucs(team_at(team).test()); },
};

}  // namespace
}  // namespace ucg::ucc

extern "C" [[gnu::visibility("default")]] const ucg_component_t ucg_component = ucg::ucc::functions;
