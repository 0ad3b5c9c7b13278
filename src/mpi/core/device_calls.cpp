#include "mpi/core/device_calls.hpp"

#include <bit>

#include "mpi/core/device.hpp"
#include "mpi/core/translation.hpp"

namespace ucg::mpi {
namespace {

// From here on, two copies over PCIe cost more than agreeing does.
constexpr std::size_t long_bytes = 64 << 10U;

enum Flag : std::uint64_t {
  has_runtime = 1U << 0U,
  is_on_device = 1U << 1U,
  is_not_all_cuda = 1U << 2U,
  is_not_all_rocm = 1U << 3U,
};

// Of a call with one count, which all ranks share.
bool is_long(const Shape& shape, std::size_t block_bytes, int ranks) {
  const bool has_all_blocks = shape.send == Holds::per_rank || shape.recv == Holds::per_rank;
  return block_bytes * (has_all_blocks ? ranks : 1) >= long_bytes;
}

enum class Policy : std::uint8_t { host, ucc, stage };

Policy policy_for(const Shape& shape) {
  static const bool must_reproduce = libucg.setting("REPRODUCIBLE") == "y";
  static const Policy chosen = [] {
    const std::string name = libucg.setting("DEVICE");
    if (name == "stage") return Policy::stage;
    return name == "ucc" ? Policy::ucc : Policy::host;
  }();
  return shape.reduces && must_reproduce ? Policy::stage : chosen;
}

std::uint64_t own_flags(const Translation& translation, bool is_long_here) {
  std::uint64_t flags = device::has_runtime() ? std::uint64_t{has_runtime} : 0;
  for (const UserBuffer* buffer : translation.buffers())
    for (const UserBuffer::Part& part : buffer->parts()) {
      const ucs_memory_type_t type = device::memory_type_of(part.first_byte(), part.bytes());
      const bool suits_ucc = !part.is_gapped() && !translation.copies_own_block();
      if (type != UCS_MEMORY_TYPE_HOST && is_long_here) flags |= is_on_device;
      if (type != UCS_MEMORY_TYPE_CUDA || !suits_ucc) flags |= is_not_all_cuda;
      if (type != UCS_MEMORY_TYPE_ROCM || !suits_ucc) flags |= is_not_all_rocm;
    }
  return flags;
}

}  // namespace

bool is_short_on_host(const MpiCall& call, const Communicator& comm,
                      const ucg_collective_params_t& params) noexcept {
  const Shape shape = shape_of(call.collective);
  const std::size_t bytes =
      params.count * (shape.reduces ? find_predefined(call.recv.type)->size : 1);
  const auto is_on_host = [bytes](const void* buffer) {
    return buffer == nullptr || device::memory_type_of(buffer, bytes) == UCS_MEMORY_TYPE_HOST;
  };
  bool result = false;
  guarded([&] {
    result = !(comm.may_have_devices() && is_long(shape, bytes, comm.size())) &&
             is_on_host(params.send_buffer) && is_on_host(params.recv_buffer);
  });
  return result;
}

std::optional<int> route_device_call(const MpiCall& call, Communicator& comm,
                                     Translation& translation) {
  const Shape shape = shape_of(call.collective);
  const auto [send, recv] = translation.buffers();
  const bool is_long_here = shape.is_regular()
                                ? is_long(shape, translation.bytes(), comm.size())
                                : std::max(send->bytes(), recv->bytes()) >= long_bytes;
  const Policy policy = policy_for(shape);
  if (policy == Policy::stage || !(is_long_here || has_private_counts(call.collective)))
    return std::nullopt;
  // While no member has loaded a runtime, they ask each other ever less often.
  Communicator::DeviceState& state = comm.device_state;
  if (!state.has_runtime && !std::has_single_bit(++state.long_calls)) return std::nullopt;

  std::uint64_t flags = own_flags(translation, is_long_here);
  comm.join(Form::blocking);
  if (const ucs_status_t status = libucg.group_agree(comm.group(), &flags); status != UCS_OK)
    return to_mpi(status);
  state.has_runtime = (flags & has_runtime) != 0;
  if ((flags & is_on_device) == 0) return std::nullopt;

  constexpr std::uint64_t is_mixed = is_not_all_cuda | is_not_all_rocm;
  if (policy == Policy::ucc && (flags & is_mixed) != is_mixed) {
    ucg_collective_params_t params = translation.bind(call, comm, Staging::never);
    params.field_mask |= UCG_COLLECTIVE_PARAM_FIELD_MEMORY_TYPE;
    params.memory_type =
        (flags & is_not_all_cuda) == 0 ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_ROCM;
    if (const int code = to_mpi(libucg.collective_run(comm.group(), &params)); code != to_host)
      return code;
  }
  return runtime::hand_over(name_of(call.collective), comm.size(), translation.bytes(),
                            "device buffers");
}

}  // namespace ucg::mpi
