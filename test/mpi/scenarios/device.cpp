// Buffers that the CPU must not touch, made so by preloads/fake_device.cpp.

#include <dlfcn.h>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

namespace {

template <class Function>
Function* find(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  EXPECT(function != nullptr);
  return reinterpret_cast<Function*>(function);
}

// Only rank 1's buffers are on the device.
void check_on_device(MPI_Comm comm, const Call& call) {
  static auto* const claim = find<void(std::byte*, std::size_t)>("fake_device_claim");
  static auto* const release_all = find<void()>("fake_device_release_all");
  const auto claim_buffers = [&](const Trial& trial) {
    for (const Buffer* buffer : {&trial.send(), &trial.receive()})
      if (rank_in() == 1 && buffer->blocks() > 0)
        claim(buffer->pages().data(), buffer->pages().size());
  };
  // A buffer's memory type is known before a persistent request is made for it.
  Trial trial(comm, call, claim_buffers);
  release_all();
  trial.fill();
  claim_buffers(trial);
  trial.post();
  trial.wait();
  release_all();
  trial.verify();
}

}  // namespace

SCENARIO(device_buffers) {
  // UCG has not needed UCP yet.
  check_on_device(MPI_COMM_SELF, {.collective = Collective::allreduce, .count = 2});
  for (const Form form : served_forms()) {
    for (const Traits& traits : all_collectives())
      for (const int count : {2, 50000})
        for (const bool in_place : {false, true}) {
          const Call call{.collective = traits.collective,
                          .form = form,
                          .root = in_place ? 1 : 0,
                          .in_place = in_place,
                          .user_op = in_place,
                          .count = count};
          note(describe(call));
          // The first call on a communicator comes before UCG knows its members.
          check_on_device(Communicator::duplicate(), call);
          check_on_device(MPI_COMM_WORLD, call);
        }
  }
}
