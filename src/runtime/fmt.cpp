// The compiled part of fmt. Its shared library would bring the system's libstdc++ into a rank.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
