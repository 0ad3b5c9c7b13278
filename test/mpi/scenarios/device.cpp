// Buffers on the device of preloads/fake_device.cpp, whose file the option `runtime` names.

#include <dlfcn.h>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

namespace {

constexpr int short_count = 2;
constexpr int long_count = 50000;

template <class Function>
Function* find(const char* name) {
  static void* const runtime = dlopen(option("runtime").c_str(), RTLD_NOW);
  EXPECT(runtime != nullptr);
  return reinterpret_cast<Function*>(dlsym(runtime, name));
}

// The hosts here know no device, so pages that they are to move must not fault.
enum class Pages { on_host, on_device, on_device_and_faulting };

void check_call(MPI_Comm comm, const Call& call, Pages pages) {
  static auto* const claim = find<void(std::byte*, std::size_t, bool)>("fake_device_claim");
  static auto* const release_all = find<void()>("fake_device_release_all");
  const auto claim_buffers = [&](const Trial& trial) {
    for (const Buffer* buffer : {&trial.send(), &trial.receive()})
      if (pages != Pages::on_host && buffer->blocks() > 0)
        claim(buffer->pages().data(), buffer->pages().size(),
              pages == Pages::on_device_and_faulting);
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

Pages on_rank_1(Pages pages) { return rank_in() == 1 ? pages : Pages::on_host; }

int copies() { return find<int()>("fake_device_copies")(); }

}  // namespace

// With the option `long`, also long blocking calls.
SCENARIO(staged_device_buffers) {
  const Pages pages = on_rank_1(Pages::on_device_and_faulting);
  MPI_Barrier(MPI_COMM_WORLD);
  check_call(MPI_COMM_SELF, {.collective = Collective::allreduce, .count = short_count}, pages);
  for (const Form form : served_forms())
    for (const Traits& traits : all_collectives())
      for (const int count : {short_count, long_count})
        for (const bool in_place : {false, true}) {
          if (count == long_count && form == Form::blocking && !has_option("long")) continue;
          const Call call{.collective = traits.collective,
                          .form = form,
                          .root = in_place ? 1 : 0,
                          .in_place = in_place,
                          .user_op = in_place && (form == Form::blocking || !has_option("no_hook")),
                          .count = count};
          note(describe(call));
          // The first call on a communicator comes before UCG knows its members.
          check_call(Communicator::duplicate(), call, pages);
          check_call(MPI_COMM_WORLD, call, pages);
        }
}

// Each collective once on host buffers, and once with device buffers on rank 1, or with the option
// `everywhere` on all ranks.
SCENARIO(long_device_calls) {
  const Pages pages = has_option("everywhere") ? Pages::on_device : on_rank_1(Pages::on_device);
  for (const Traits& traits : all_collectives()) {
    const Call call{.collective = traits.collective, .root = 1, .count = long_count};
    note(describe(call));
    check_call(MPI_COMM_WORLD, call, Pages::on_host);
    check_call(MPI_COMM_WORLD, call, pages);
  }
  fmt::print("copies: {}\n", copies());
}
