#include "orrery/system/child_process.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "orrery/system/descriptor.hpp"
#include "orrery/system/pointers_to.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view listen_pid = "LISTEN_PID=";
constexpr std::size_t max_pid_digits = 10;

/// For a socket-activated child, LISTEN_PID comes last, with room for the child to fill in. What a
/// service manager has told this process is then left out, as it is not meant for the child.
std::vector<std::string> environment_for(ChildOptions options) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }
  if (options.is_socket_activated) {
    std::erase_if(variables, [](const std::string& variable) {
      return variable.starts_with("LISTEN_") || variable.starts_with("NOTIFY_SOCKET=") ||
             variable.starts_with("WATCHDOG_") || variable.starts_with("STATE_DIRECTORY=");
    });
    variables.emplace_back("LISTEN_FDS=1");
    variables.push_back(std::string(listen_pid) + std::string(max_pid_digits, '\0'));
  }
  return variables;
}

/// If whoever started this process ignored SIGCHLD, so does this one, and the kernel then throws
/// away how each child ended.
pid_t fork_to_be_waited_for() {
  if (struct sigaction present{};
      sigaction(SIGCHLD, nullptr, &present) == 0 && present.sa_handler == SIG_IGN) {
    signal(SIGCHLD, SIG_DFL);
  }
  return fork();
}

// Between fork and exec, only async-signal-safe calls are allowed.

/// False if the parent has died already.
bool tie_to(pid_t parent, ChildOptions options) {
  prctl(PR_SET_PDEATHSIG, options.ends_gently ? SIGTERM : SIGKILL);
  setpgid(0, 0);
  signal(SIGTERM, SIG_DFL);  // The parent's handler would take it for the parent's own.
  signal(SIGTTOU, SIG_IGN);  // It is in the background, and still logs.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);  // NOLINT(concurrency-mt-unsafe): one thread here.
  return getppid() == parent;
}

void take_descriptors(int input, ChildProcess::Descriptors given) {
  dup2(input, STDIN_FILENO);
  if (given.output >= 0) {
    dup2(given.output, STDOUT_FILENO);
    dup2(given.output, STDERR_FILENO);
  }
  constexpr int shared = ChildProcess::Descriptors::shared_number;
  if (given.shared >= 0) {
    dup2(given.shared, shared);
    fcntl(shared, F_SETFD, 0);  // If it had that number already, it would still close on exec.
  }
  closefrom(given.shared >= 0 ? shared + 1 : shared);
}

std::string describe(const siginfo_t& end) {
  if (end.si_code == CLD_EXITED) {
    return "exited with status " + std::to_string(end.si_status);
  }
  const char* name = sigabbrev_np(end.si_status);
  return "was killed by " +
         (name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(end.si_status));
}

}  // namespace

Result<ChildProcess> ChildProcess::start(std::vector<std::string> command, std::string_view input,
                                         Descriptors descriptors, ChildOptions options) {
  auto environment = environment_for(options);
  const auto arguments = pointers_to(command);
  const auto variables = pointers_to(environment);
  const auto parent = getpid();
  const Descriptor file(memfd_create("orrery-input", MFD_CLOEXEC));
  const bool can_start = file && file.write_all(input) && lseek(file.get(), 0, SEEK_SET) == 0 &&
                         access(arguments[0], X_OK) == 0;
  const auto pid = can_start ? fork_to_be_waited_for() : -1;
  if (pid < 0) {
    return failure("cannot start " + command[0] + ": " + errno_text(), Blame::host);
  }
  if (pid == 0) {
    if (tie_to(parent, options)) {
      take_descriptors(file.get(), descriptors);
      if (options.is_socket_activated) {
        char* const digits = &environment.back()[listen_pid.size()];
        std::to_chars(digits, digits + max_pid_digits, getpid());
      }
      execve(arguments[0], arguments.data(), variables.data());
    }
    _exit(127);
  }
  return ChildProcess(pid, options);
}

Result<ChildProcess> ChildProcess::copy(const std::function<void()>& work) {
  const auto parent = getpid();
  const auto pid = fork_to_be_waited_for();
  if (pid < 0) {
    return failure("cannot start a process: " + errno_text(), Blame::host);
  }
  if (pid == 0) {
    // An exception must not carry the copy into its caller's code.
    [&]() noexcept {
      if (tie_to(parent, {})) {
        work();
      }
    }();
    _exit(0);
  }
  return ChildProcess(pid, {});
}

ChildProcess::ChildProcess(ChildProcess&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      options_(other.options_),
      fate_(std::move(other.fate_)),
      has_succeeded_(other.has_succeeded_) {}

const std::optional<std::string>& ChildProcess::fate(Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (pid_ != 0 && !reap() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(500us);
  }
  return fate_;
}

bool ChildProcess::reap() {
  // It is only looked at first: until it is reaped, no other group can have its number.
  siginfo_t end{};
  if (waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT) != 0) {
    fate_ = "has ended";
  } else if (end.si_pid == 0) {
    return false;
  } else {
    if (options_.takes_its_group_along) {
      ::kill(-pid_, SIGKILL);
    }
    waitpid(pid_, nullptr, 0);
    fate_ = describe(end);
    has_succeeded_ = end.si_code == CLD_EXITED && end.si_status == 0;
  }
  pid_ = 0;
  return true;
}

void ChildProcess::ask_to_end() const noexcept {
  if (pid_ != 0) {
    ::kill(pid_, SIGTERM);
  }
}

void ChildProcess::kill() noexcept {
  if (pid_ != 0) {
    ::kill(pid_, SIGKILL);
    // Bounded: a process that is stuck in a driver cannot be reaped until it comes out.
    fate(500ms);
  }
}

std::filesystem::path sibling_program(std::string_view name) {
  std::error_code ignored;  // Starting it says that it is missing.
  return std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename(name);
}

}  // namespace orrery
