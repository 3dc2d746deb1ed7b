#include "orrery/system/confinement.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <future>

#include <linux/filter.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "orrery/system/descriptor.hpp"
#include "orrery/system/outside_call.hpp"

namespace orrery {
namespace {

constexpr std::size_t most_refusals_kept = 8;

/// Empty, with errno set, if it cannot be made.
std::vector<sock_filter> compile_filter() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                 seccomp_release);
  // A 32-bit program has other calls, which nobody would look at.
  int code = seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
  const auto add = [&](std::uint32_t action, int call) {
    code = code < 0 ? code : seccomp_rule_add_array(filter.get(), action, call, 0, nullptr);
  };
  for (const int call : calls_that_may_reach_outside()) {
    add(SCMP_ACT_NOTIFY, call);
  }
  // What a ring does passes no filter. Libraries take this error for an old kernel, and do without.
  add(SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup));

  const Descriptor file(memfd_create("orrery-filter", MFD_CLOEXEC));
  code = code < 0 ? code : seccomp_export_bpf(filter.get(), file.get());
  std::vector<sock_filter> program(BPF_MAXINSNS);
  const auto size = pread(file.get(), program.data(), program.size() * sizeof(sock_filter), 0);
  program.resize(code < 0 || size < 0 ? 0 : size / sizeof(sock_filter));
  errno = code < 0 ? -code : errno;
  return program;
}

}  // namespace

class Confinement::Guard {
 public:
  /// Not by seccomp_load(), which frees memory under the filter. free() may open a file, and would
  /// wait for a guard that has no listener yet.
  Result<> confine_this_thread() {
    auto program = compile_filter();
    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    if (doorbell_ && !program.empty() && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
      listener_ = static_cast<int>(
          syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
    }
    if (listener_ < 0) {
      return failure("this host cannot keep models from devices and the network (seccomp: " +
                         errno_text() + ')',
                     Blame::host);
    }
    wake();
    return {};
  }

  void stand() {
    while (!is_dismissed_) {
      std::array<pollfd, 2> heard{{{listener_, POLLIN, 0}, {doorbell_.get(), POLLIN, 0}}};
      poll(heard.data(), heard.size(), -1);
      if ((heard[0].revents & POLLIN) != 0) {
        answer_one();
      } else if (heard[0].revents != 0) {
        break;  // Nobody is confined any more.
      } else if (eventfd_t rings = 0; heard[1].revents != 0) {
        eventfd_read(doorbell_.get(), &rings);
      }
    }
    close(listener_);
  }

  void dismiss() {
    is_dismissed_ = true;
    wake();
  }

  std::vector<std::string> refused() const {
    std::vector<std::string> targets;
    for (const auto& target : std::span(refused_).first(count_)) {
      targets.emplace_back(target.view());
    }
    return targets;
  }

 private:
  void wake() const { eventfd_write(doorbell_.get(), 1); }

  /// It does not allocate, since the thread that waits may be inside malloc().
  void answer_one() {
    seccomp_notif call{};
    if (ioctl(listener_, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
      return;  // A signal has ended the call.
    }
    seccomp_notif_resp answer{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    // The memory of a call that has been given up may hold anything.
    if (const auto target = outside_target_of(call);
        target && ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) == 0) {
      remember(*target);
      answer = {.id = call.id, .error = -EACCES};
    }
    ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }

  void remember(const FixedText& target) {
    if (count_ < refused_.size() && std::ranges::count(refused_, target) == 0) {
      refused_.at(count_) = target;
      ++count_;
    }
  }

  const Descriptor doorbell_{eventfd(0, EFD_CLOEXEC)};
  std::atomic<int> listener_{-1};  ///< stand() closes it.
  std::atomic<bool> is_dismissed_{false};

  /// An entry is written before it is counted, and never again. So it needs no lock.
  std::array<FixedText, most_refusals_kept> refused_;
  std::atomic<std::size_t> count_{0};
};

Confinement::Confinement()
    : guard_(std::make_shared<Guard>()),
      thread_("orrery-guard", [guard = guard_](const auto& /*is_ending*/) { guard->stand(); }) {}

Confinement::~Confinement() {
  guard_->dismiss();
}

Result<> Confinement::enter() {
  return guard_->confine_this_thread();
}

Result<> Confinement::run(const std::function<void()>& work) {
  return std::async(std::launch::async, [&] { return enter().map(work); }).get();
}

std::vector<std::string> Confinement::refused() const {
  return guard_->refused();
}

}  // namespace orrery
