// Messages for the user, on standard error.
#pragma once

#include <ucs/type/status.h>

#include <string_view>

namespace ucg {

// One line. Control characters, which only users' text can hold, are spelt out.
void say(std::string_view message);

// For a catch block: says what went wrong, after `subject` if there is one, and returns the status.
ucs_status_t explain_current_exception(std::string_view subject = {}) noexcept;

}  // namespace ucg
