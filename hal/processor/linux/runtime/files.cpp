#include "files.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/ioctl.h>

#include "calls.hpp"
#include "failure.hpp"
#include "timers.hpp"

namespace orrery::hosted {
namespace {

/// The launcher sets the process's limit to this.
std::array<Slot, 4096> slots;

void fill(int descriptor, const Slot& content) {
  if (auto* slot = slot_of(descriptor)) {
    end_watches(descriptor);
    if (content.file != nullptr) {
      content.file->hold();
    }
    if (auto* former = std::exchange(*slot, content).file) {
      former->let_go();
    }
  }
}

long close_one(int descriptor) {
  fill(descriptor, {});
  const auto result = forward();
  wake_pollers();
  return result;
}

long close_many(unsigned first, unsigned last, unsigned flags) {
  const auto result = forward();
  for (auto each = first; result == 0 && flags == 0 && each <= last && each < slots.size();
       ++each) {
    fill(static_cast<int>(each), {});
  }
  wake_pollers();
  return result;
}

long duplicate(int descriptor) {
  const auto copy = forward();
  if (copy >= 0) {
    fill(static_cast<int>(copy), Slot(*slot_of(descriptor)));
    wake_pollers();
  }
  return copy;
}

long control_descriptor(int descriptor, int command, long argument) {
  if (command == F_SETFL && (argument & O_ASYNC) != 0) {
    fail_as_uncovered("to ask for SIGIO");
  }
  if (command == F_GETFL && file_of(descriptor) != nullptr) {
    return (forward() & ~O_ACCMODE) | slot_of(descriptor)->access;
  }
  return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicate(descriptor) : forward();
}

long control_device(int descriptor, unsigned request, void* argument) {
  if (request == FIONBIO || request == FIOCLEX || request == FIONCLEX) {
    return forward();
  }
  if (const auto result = control_interface(request, argument); result != -ENOTTY) {
    return result;
  }
  auto* file = file_of(descriptor);
  const auto result = file != nullptr ? file->control(request, argument) : forward();
  if (request == FIONREAD || request == TIOCOUTQ || request == TIOCMGET) {
    spend();  // Programs poll with these.
  }
  return result;
}

}  // namespace

void File::change() {
  wake(this);
  if (is_polled) {
    update_watches(*this);
    wake_pollers();
  }
}

void File::let_go() {
  if (--holders_ == 0) {
    close();
    end_timer_of(*this);
    release(this, size_);
  }
}

long File::await_input(const Transfer& transfer) const {
  long error = 0;
  while (error == 0 && !is_readable()) {
    error = transfer.wait_for(this, never);
  }
  return error;
}

Slot* slot_of(int descriptor) {
  return descriptor >= 0 && descriptor < std::ssize(slots) ? &slots[descriptor] : nullptr;
}

File* file_of(int descriptor) {
  const auto* slot = slot_of(descriptor);
  return slot != nullptr ? slot->file : nullptr;
}

long open_file(File* file, int flags, int access) {
  if (file == nullptr) {
    return -ENOMEM;
  }
  const FileInUse in_use(*file);
  const auto descriptor = kernel(SYS_eventfd2, 1, flags & (O_CLOEXEC | O_NONBLOCK));
  fill(static_cast<int>(descriptor), {file, access});
  return descriptor;
}

bool is_blocking(int descriptor) {
  return (kernel(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0;
}

void serve_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    kernel(SYS_close, standard);
    open_file(console(), 0);
  }
  serve(SYS_close, close_one);
  serve(SYS_close_range, close_many);
  for (const long call : {SYS_dup, SYS_dup2, SYS_dup3}) {
    serve(call, duplicate);
  }
  serve(SYS_fcntl, control_descriptor);
  serve(SYS_ioctl, control_device);
}

}  // namespace orrery::hosted
