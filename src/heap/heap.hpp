// Memory that the node's other processes can map: one file in memory, which grows as needed.
//
// Each library that links this has a heap of its own. All functions suit malloc: threads may call
// them at once, they throw nothing, and they need no constructor to have run.
#pragma once

#include <cstddef>

#include "heap/heap_file.hpp"

namespace ucg::heap {

// Shorter allocations gain too little to be worth a place here.
inline constexpr std::size_t large_allocation = 64 << 10U;

const HeapFile& file();

// Gives the child of a fork a private copy of the heap. The first call counts. It must come before
// the first allocation, and best before other libraries' fork handlers are registered.
void prepare_for_forks();

// Null if there is no room, in the child of a fork, and under a limit on address space or file
// size.
void* allocate(std::size_t bytes, std::size_t alignment = 1);

// These take only what `allocate` has returned.
void release(void* block);
std::size_t size_of(const void* block);
bool grow_in_place(void* block, std::size_t bytes);
// Leaves the pages of a very long block untouched.
void clear(void* block, std::size_t bytes);

}  // namespace ucg::heap
