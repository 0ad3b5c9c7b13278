#include "ucg/log.hpp"

#include <cstdio>
#include <new>

#include "transport/error.hpp"

namespace ucg {
namespace {

// One write, so that the lines of different ranks do not mix, and no allocation.
void write_line(std::string_view subject, std::string_view message) {
  std::fprintf(stderr, "UCG: %.*s%s%.*s\n", static_cast<int>(subject.size()),
               subject.empty() ? "" : subject.data(), subject.empty() ? "" : ": ",
               static_cast<int>(message.size()), message.data());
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
