#include "files.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/ioctl.h>

#include "calls.hpp"
#include "failure.hpp"

namespace orrery::hosted {
namespace {

/// The launcher sets the process's limit to this.
std::array<Slot, 4096> slots;
int slots_used = 0;

/// An eventfd is readable unless its count is 0, and writable unless that is at its highest.
void show_state(int descriptor, const File& file) {
  std::uint64_t count = 0;
  if (pollfd state{descriptor, POLLIN}; kernel(SYS_poll, &state, 1, 0) > 0) {
    kernel(SYS_read, descriptor, &count, sizeof count);
  }
  if (file.is_readable()) {
    count = file.is_full() ? UINT64_MAX - 1 : 1;
    kernel(SYS_write, descriptor, &count, sizeof count);
  }
}

void fill(int descriptor, const Slot& content) {
  if (auto* slot = slot_of(descriptor)) {
    slots_used = std::max(slots_used, descriptor + 1);
    if (content.file != nullptr) {
      content.file->hold();
    }
    if (auto* former = std::exchange(*slot, content).file) {
      former->let_go();
    }
  }
}

long close_one(int descriptor) {
  const auto result = forward();
  fill(descriptor, {});
  wake_pollers();
  return result;
}

long close_many(unsigned first, unsigned last, unsigned flags) {
  const auto result = forward();
  for (auto each = first; result == 0 && flags == 0 && each <= last && each < slots.size(); ++each) {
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
  if (!is_polled_) {
    return;
  }
  for (int descriptor = 0; descriptor < slots_used; ++descriptor) {
    if (slots[descriptor].file == this) {
      show_state(descriptor, *this);
    }
  }
  wake_pollers();
}

void File::let_go() {
  if (--holders_ == 0) {
    close();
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

long open_file(File* file, int flags) {
  if (file == nullptr) {
    return -ENOMEM;
  }
  const FileInUse in_use(*file);
  const auto descriptor = static_cast<int>(kernel(SYS_eventfd2, 0, flags & (O_CLOEXEC | O_NONBLOCK)));
  if (descriptor >= 0) {
    fill(descriptor, {file});
    show_state(descriptor, *file);
  }
  return descriptor;
}

bool is_blocking(int descriptor) {
  return (kernel(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0;
}

void begin_to_poll(int descriptor) {
  if (auto* file = file_of(descriptor); file != nullptr && !std::exchange(file->is_polled_, true)) {
    file->change();
  }
}

/// It looks for them, as that costs less than waking them to look.
void wake_pollers() {
  for (auto& thread : threads()) {
    if (thread.awaited == &thread.polled &&
        kernel(SYS_poll, thread.polled.data(), thread.polled.size(), 0) != 0) {
      make_ready(thread);
    }
  }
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
