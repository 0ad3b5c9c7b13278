// The part of a Context that works with its progress thread, and with a program that polls.
#include <sys/eventfd.h>

#include <algorithm>
#include <system_error>

#include "ucg/context.hpp"
#include "ucg/progress/sleeper.hpp"
#include "util/log.hpp"
#include "util/polling.hpp"

namespace ucg {

void Context::hand_over() {
  const Work work = running_.empty() ? work_without_requests() : Work::requests;
  leaves_work_ = work == Work::requests || is_setting_up();
  const std::size_t urgent_bytes = std::exchange(urgent_bytes_, 0);
  thread_.watch(work, work == Work::requests ? urgent_bytes : 0);
  if (!event_) return;
  const auto needs_caller = [this](const Request* request) {
    return request != nullptr && !(thread_.is_allowed() && request->can_run_on_thread());
  };
  if (is_setting_up() || std::ranges::any_of(running_, needs_caller)) signal_event();
}

void Context::take_back() {
  if (Network* network = peers_.network()) network->stop_listening();
  leaves_work_ = true;
}

Work Context::advance_on_thread() noexcept {
  Work work = work_without_requests();
  try {
    failure_detector_.listen(coarse_now());
  } catch (...) {
    explain_current_exception();
  }
  is_on_thread_ = true;
  for (Request* request : running_) {
    if (!request->can_run_on_thread()) continue;
    if (request->advance_in_background() == UCS_INPROGRESS) {
      work = Work::requests;
    } else {
      has_ended_requests_ = true;
      signal_event();
    }
  }
  is_on_thread_ = false;
  return work;
}

std::size_t Context::bytes_under_way() const {
  std::size_t bytes = 0;
  for (const Request* request : running_) bytes += request->own_bytes();
  return bytes;
}

bool Context::may_sleep(Sleeper& sleeper, Work work) noexcept {
  try {
    return sleeper.may_sleep(peers_.network(), work == Work::requests);
  } catch (...) {
    explain_current_exception();
    return true;
  }
}

void Context::report_ended() {
  const std::lock_guard lock(*this);
  // Whatever is left, the thread is to go on with it at once.
  leaves_work_ = true;
  urgent_bytes_ = 1;
  advance_requests([](Request& request) { return request.outcome(); });
}

int Context::event_descriptor() {
  if (!event_) event_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event_) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
  leaves_work_ = true;
  return event_.get();
}

void Context::signal_event() {
  if (event_ && !is_event_signalled_.exchange(true)) eventfd_write(event_.get(), 1);
}

}  // namespace ucg
