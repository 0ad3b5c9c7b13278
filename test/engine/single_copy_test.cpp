// Which messages the kernel copies, by standing in for process_vm_readv in this program.
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "topo/locality.hpp"
#include "transport/shm/copy.hpp"
#include "trial.hpp"
#include "world.hpp"

namespace {

std::atomic<unsigned> long_reads;
std::atomic<bool> refuses_long_reads;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved
[[gnu::visibility("default")]] ssize_t process_vm_readv(pid_t pid, const iovec* local,
                                                        unsigned long locals, const iovec* remote,
                                                        unsigned long remotes,
                                                        unsigned long flags) noexcept {
  if (local->iov_len > 4096) {
    ++long_reads;
    errno = EFAULT;
    if (refuses_long_reads) return -1;
  }
  return syscall(SYS_process_vm_readv, pid, local, locals, remote, remotes, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace ucg::test {
namespace {

// On a node of 9 ranks, a neighbour's slots hold this many elements.
constexpr std::size_t in_slots = 32 << 10;

unsigned reads_in(ucg_collective_t collective, std::uint32_t ranks, std::size_t count) {
  const World world(ranks);
  long_reads = 0;
  world.run([&](std::uint32_t rank) {
    ucg_group_set_algorithm(world.group(rank), collective, "linear");
    const Trial trial({collective, ranks, 1, count}, rank);
    EXPECT_EQ(ucg_collective_run(world.group(rank), &trial.params()), UCS_OK);
    EXPECT_TRUE(trial.right());
  });
  return long_reads;
}

TEST(SingleCopy, IsForWhatOutgrowsTheSlotsOfALargeNode) {
  EXPECT_EQ(reads_in(UCG_SCATTER, 9, in_slots + 1), 8);
  EXPECT_EQ(reads_in(UCG_ALLTOALL, 9, in_slots + 1), 72);
  EXPECT_EQ(reads_in(UCG_SCATTER, 9, in_slots), 0);
  EXPECT_EQ(reads_in(UCG_SCATTER, 8, 4 * in_slots), 0);
}

TEST(SingleCopy, IsNotForARootThatGathers) { EXPECT_EQ(reads_in(UCG_GATHER, 9, 4 * in_slots), 0); }

// A part is as long as `in_slots`, and the last one is short.
TEST(SingleCopy, OfAResultThatOutgrowsTheCacheIsStreamedInParts) {
  const std::size_t parts = 10 + (detect_locality().cache_bytes / 9 / (256 << 10));
  EXPECT_EQ(reads_in(UCG_SCATTER, 9, ((parts - 1) * in_slots) + 1001),
            has_nontemporal_stores ? 8 * parts : 8);
}

TEST(SingleCopy, ThatTheKernelRefusesGivesWayToSlots) {
  refuses_long_reads = true;
  EXPECT_EQ(reads_in(UCG_ALLTOALL, 9, in_slots + 1), 72);
  refuses_long_reads = false;
}

}  // namespace
}  // namespace ucg::test
