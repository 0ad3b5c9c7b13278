// The C library's allocation functions, as libucg_heap.so serves them.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "heap/heap_file.hpp"

namespace {

constexpr std::size_t mebibyte = 1 << 20U;

bool is_shared(const void* block) { return ucg_malloc_heap_file()->holds(block); }

std::size_t mebibytes_in_use() {
  struct stat status{};
  EXPECT_EQ(fstat(ucg_malloc_heap_file()->descriptor, &status), 0);
  return status.st_blocks * 512 / mebibyte;
}

struct Block {
  void fill(char its_letter) { std::memset(memory.get(), letter = its_letter, bytes); }
  bool is_intact() const {
    return std::all_of(memory.get(), memory.get() + bytes,
                       [this](char it) { return it == letter; });
  }

  struct Free {
    void operator()(char* block) const { std::free(block); }
  };
  std::unique_ptr<char, Free> memory;
  std::size_t bytes = 0;
  char letter = 0;
};

Block own(void* memory, std::size_t bytes) {
  Block block;
  block.memory.reset(static_cast<char*>(memory));
  block.bytes = bytes;
  return block;
}

Block filled(std::size_t bytes, char letter) {
  Block block = own(std::malloc(bytes), bytes);
  block.fill(letter);
  return block;
}

void* allocate_aligned(unsigned way, std::size_t alignment, std::size_t bytes) {
  if (way == 0) return memalign(alignment, bytes);
  if (way == 1) return aligned_alloc(alignment, bytes);
  void* memory = nullptr;
  EXPECT_EQ(posix_memalign(&memory, alignment, bytes), 0);
  return memory;
}

void replace(Block& block, std::mt19937& random) {
  const std::size_t bytes = 1 + (random() % (std::size_t{1} << (10 + random() % 12)));
  const std::size_t alignment = std::size_t{8} << (random() % 19);
  const unsigned way = random() % 8;
  if (way < 3) {
    block = own(allocate_aligned(way, alignment, bytes), bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block.memory.get()) % alignment, 0U);
  } else if (way == 3) {
    block = own(std::calloc(bytes, 1), bytes);
    EXPECT_TRUE(block.is_intact());
  } else {
    block.memory.reset(static_cast<char*>(std::realloc(block.memory.release(), bytes)));
    block.bytes = std::min(block.bytes, bytes);
    EXPECT_TRUE(block.is_intact());
  }
  block.bytes = malloc_usable_size(block.memory.get());
  EXPECT_GE(block.bytes, bytes);
  EXPECT_TRUE(bytes < 64 << 10U || is_shared(block.memory.get()));
}

// Returns whether the child has found all as it should be.
template <typename Child, typename Parent>
bool fork_and_run(Child in_child, Parent in_parent) {
  const pid_t child = fork();
  if (child == 0) _exit(in_child() ? 0 : 1);
  in_parent();
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Fork, NeitherSideSeesWhatTheOtherWrites) {
  Block block = filled(3 * mebibyte, 'a');
  std::array<int, 2> pipe_ends{};
  ASSERT_EQ(pipe(pipe_ends.data()), 0);
  char token = 0;
  EXPECT_TRUE(fork_and_run(
      [&] {
        if (read(pipe_ends[0], &token, 1) != 1 || !block.is_intact()) return false;
        block.fill('c');
        if (!fork_and_run([&] { return block.is_intact(); }, [] {})) return false;
        block = filled(5 * mebibyte, 'd');
        return !is_shared(block.memory.get());
      },
      [&] {
        block.fill('b');
        EXPECT_EQ(write(pipe_ends[1], &token, 1), 1);
      }));
  EXPECT_TRUE(block.is_intact());
}

TEST(Fork, AProgramMayHaveReplacedTheDescriptor) {
  const Block block = filled(mebibyte, 'a');
  const int descriptor = ucg_malloc_heap_file()->descriptor;
  const int saved = dup(descriptor);
  ASSERT_EQ(dup2(STDERR_FILENO, descriptor), descriptor);
  EXPECT_TRUE(fork_and_run([&] { return block.is_intact() && close(descriptor) == 0; }, [] {}));
  dup2(saved, descriptor);
  close(saved);
}

TEST(Malloc, OnlyLargeBlocksAreShared) {
  EXPECT_FALSE(is_shared(filled(60'000, 1).memory.get()));
  EXPECT_TRUE(is_shared(filled(70'000, 1).memory.get()));
}

TEST(Malloc, RandomCallsOfSeveralThreadsKeepEveryBlock) {
  std::vector<std::jthread> threads(3);
  for (unsigned seed = 0; seed < threads.size(); ++seed)
    threads[seed] = std::jthread([seed] {
      std::mt19937 random(seed);
      std::array<Block, 60> blocks;
      for (int call = 0; call < 3000; ++call) {
        Block& block = blocks[random() % blocks.size()];
        ASSERT_TRUE(block.is_intact());
        replace(block, random);
        block.fill(static_cast<char>(random()));
      }
    });
}

TEST(Malloc, WhatCannotBeHadIsRefused) {
  const volatile std::size_t huge = SIZE_MAX - 100;
  EXPECT_EQ(own(std::malloc(huge), 0).memory, nullptr);
  EXPECT_EQ(own(std::calloc(huge / 2 + mebibyte, 2), 0).memory, nullptr);
  void* memory = nullptr;
  EXPECT_EQ(posix_memalign(&memory, 24, mebibyte), EINVAL);
  Block block = filled(mebibyte, 3);
  char* kept = block.memory.release();
  void* grown = std::realloc(kept, huge);
  block.memory.reset(grown != nullptr ? static_cast<char*>(grown) : kept);
  EXPECT_EQ(grown, nullptr);
  EXPECT_TRUE(block.is_intact());
}

TEST(Malloc, FreedMemoryGoesBackToTheSystem) {
  std::vector<Block> blocks(32);
  for (Block& block : blocks) block = filled(8 * mebibyte, 1);
  const std::size_t before = mebibytes_in_use();
  blocks.clear();
  EXPECT_LE(mebibytes_in_use() + 180, before);
}

TEST(Malloc, ALongCallocTakesNoMemoryAndHoldsZeros) {
  filled(50 * mebibyte, 1);
  const std::size_t before = mebibytes_in_use();
  const Block block = own(std::calloc(50, mebibyte), 50 * mebibyte);
  EXPECT_LE(mebibytes_in_use(), before + 1);
  EXPECT_TRUE(is_shared(block.memory.get()) && block.is_intact());
}

TEST(Malloc, TheHeapGrowsThoughItsMappingIsSplit) {
  const Block block = own(aligned_alloc(mebibyte, mebibyte), mebibyte);
  ASSERT_EQ(madvise(block.memory.get(), mebibyte, MADV_RANDOM), 0);
  EXPECT_TRUE(is_shared(own(std::malloc(ucg_malloc_heap_file()->size), 0).memory.get()));
}

}  // namespace
