// What belongs to the program, and what libraries are apt to change as they load, start and stop.
#pragma once

#include <array>
#include <cerrno>
#include <cfenv>
#include <csignal>

namespace ucg {

// Puts back the signal handlers, and this thread's signal mask, alternate stack, floating-point
// state and errno. Meanwhile no floating-point exception traps. It costs some 130 system calls.
class ProcessStateGuard {
 public:
  ProcessStateGuard() {
    for (int number = 1; number < NSIG; ++number) sigaction(number, nullptr, &actions_[number]);
    pthread_sigmask(SIG_SETMASK, nullptr, &mask_);
    sigaltstack(nullptr, &stack_);
    std::feholdexcept(&floating_point_);
  }
  ProcessStateGuard(const ProcessStateGuard&) = delete;
  ProcessStateGuard& operator=(const ProcessStateGuard&) = delete;

  ~ProcessStateGuard() {
    // Only those that have changed, since setting an action may discard a pending signal.
    for (int number = 1; number < NSIG; ++number)
      if (has_changed(number)) sigaction(number, &actions_[number], nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    sigaltstack(&stack_, nullptr);
    std::fesetenv(&floating_point_);
    errno = errno_;
  }

  bool has_changed(int signal_number) const {
    struct sigaction now = {};
    sigaction(signal_number, nullptr, &now);
    const struct sigaction& then = actions_[signal_number];
    return now.sa_handler != then.sa_handler || now.sa_flags != then.sa_flags;
  }

 private:
  int errno_ = errno;
  std::array<struct sigaction, NSIG> actions_{};
  sigset_t mask_{};
  stack_t stack_{};
  std::fenv_t floating_point_{};
};

}  // namespace ucg
