// Prints "collective algorithm id" for every algorithm, so that the tests cover new ones unasked.

#include <ucg/ucg.h>

#include <cstdio>

int main() {
  for (int number = 0; number < UCG_COLLECTIVE_LAST; ++number) {
    const auto collective = static_cast<ucg_collective_t>(number);
    unsigned id = 0;
    for (unsigned i = 0; const char* name = ucg_algorithm_name(collective, i, &id); ++i)
      std::printf("%s %s %u\n", ucg_collective_name(collective), name, id);
  }
}
