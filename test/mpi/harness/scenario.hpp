// The frame of the test program: `scenarios NAME [OPTION=VALUE...]` runs one scenario on all ranks.
#pragma once

#include <fmt/core.h>

#include <source_location>
#include <string>
#include <string_view>

// Defines a scenario that runs between MPI_Init and MPI_Finalize.
#define SCENARIO(name) DEFINE_SCENARIO(name, true)
// Defines a scenario that starts and ends MPI itself.
#define BARE_SCENARIO(name) DEFINE_SCENARIO(name, false)

#define DEFINE_SCENARIO(name, needs_world)                                    \
  static void name();                                                         \
  static const bool name##_is_known = add_scenario(#name, name, needs_world); \
  static void name()

bool add_scenario(std::string_view name, void (*body)(), bool needs_world);

#define EXPECT(condition) ((condition) ? void() : fail("expected " #condition))

// Says what went wrong and where, and ends the job.
[[noreturn]] void fail(std::string_view what,
                       std::source_location where = std::source_location::current());

// Leaves word of what this rank is doing in a file, so that a crash or a hang can be placed.
void note(std::string_view doing);

bool has_option(std::string_view name);
std::string option(std::string_view name);
int number_option(std::string_view name);

// Handshakes that do not go through MPI.
void raise_flag(std::string_view name);
void await_flag(std::string_view name);
