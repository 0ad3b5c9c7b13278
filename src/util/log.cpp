#include "util/log.hpp"

#include <array>
#include <cstdio>
#include <new>
#include <utility>

#include "util/error.hpp"
#include "util/printable.hpp"

namespace ucg {
namespace {

using namespace std::string_view_literals;

// One write, so that the lines of different ranks do not mix, and no allocation.
void write_line(std::string_view subject, std::string_view message) {
  std::array<char, 4096> line;
  std::size_t used = 0;
  const auto put = [&](char letter) {
    if (used == line.size()) std::fwrite(line.data(), 1, std::exchange(used, 0), stderr);
    line[used++] = letter;
  };
  for (const std::string_view part : {"UCG: "sv, subject, subject.empty() ? ""sv : ": "sv, message})
    put_printable(part, put);
  put('\n');
  std::fwrite(line.data(), 1, used, stderr);
}

}  // namespace

void say(std::string_view message) { write_line({}, message); }

ucs_status_t explain_current_exception(std::string_view subject) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    write_line(subject, error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    write_line(subject, "out of memory");
    return UCS_ERR_NO_MEMORY;
  } catch (const std::exception& error) {
    write_line(subject, error.what());
  } catch (...) {
    write_line(subject, "a callback threw an exception");
  }
  return UCS_ERR_IO_ERROR;
}

}  // namespace ucg
