// Devices, network sockets, timers and queues are the runtime's own files. Each descriptor of one
// is an eventfd to the kernel, which so keeps its number and its flags. That is always ready.
#pragma once

#include <new>

#include <fcntl.h>

#include "kernel.hpp"
#include "transfer.hpp"

struct ChannelPort;

namespace orrery::hosted {

class File {
 public:
  enum class Kind : std::uint8_t { console, random, serial, timer, queue, socket };

  explicit File(Kind its_kind) : kind(its_kind) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // These wait if the transfer may, and return as the kernel does.
  virtual long read(Transfer& /*transfer*/) { return -EINVAL; }
  virtual long write(Transfer& /*transfer*/) { return -EINVAL; }
  virtual long control(unsigned /*request*/, void* /*argument*/) { return -ENOTTY; }

  [[nodiscard]] virtual bool is_readable() const = 0;
  [[nodiscard]] virtual bool is_writable() const { return true; }
  [[nodiscard]] virtual bool has_hung_up() const { return false; }

  /// Those three, as poll and epoll spell them.
  [[nodiscard]] unsigned events() const {
    return (is_readable() ? POLLIN | POLLRDNORM : 0) | (is_writable() ? POLLOUT | POLLWRNORM : 0) |
           (has_hung_up() ? POLLRDHUP : 0);
  }

  /// They may have changed: wakes the threads that wait for the file or poll it.
  void change();

  /// The time that it gave to remind() has come.
  virtual void on_time() { change(); }

  void hold() { ++holders_; }
  void let_go();

  const Kind kind;
  bool is_polled = false;  ///< It has been, at some time.

 protected:
  ~File() = default;

  /// Returns 0 once it is readable, or the call's error.
  [[nodiscard]] long await_input(const Transfer& transfer) const;

  [[nodiscard]] bool is_held_once() const { return holders_ == 1; }

 private:
  template <class Own, class... Arguments>
  friend Own* create(Arguments... arguments);

  /// Nothing holds it any more.
  virtual void close() {}

  std::size_t size_ = 0;
  int holders_ = 0;
};

/// Null if there is no memory.
template <class Own, class... Arguments>
Own* create(Arguments... arguments) {
  auto* memory = allocate(sizeof(Own));
  auto* file = memory != nullptr ? new (memory) Own(arguments...) : nullptr;
  if (file != nullptr) {
    file->File::size_ = sizeof(Own);
  }
  return file;
}

/// For a call that may wait, as another thread may close the descriptor meanwhile.
class FileInUse {
 public:
  explicit FileInUse(File& file) : file_(file) { file_.hold(); }
  FileInUse(const FileInUse&) = delete;
  FileInUse& operator=(const FileInUse&) = delete;
  ~FileInUse() { file_.let_go(); }

 private:
  File& file_;
};

/// What the runtime knows of a descriptor.
struct Slot {
  File* file = nullptr;        ///< Null if it is the kernel's.
  int access = O_RDWR;         ///< Of a file of the runtime's.
  bool gives_signals = false;  ///< It is a signalfd.
  Time read_timeout = 0;
  Time write_timeout = 0;
};

/// Null if no descriptor can have that number.
Slot* slot_of(int descriptor);

File* file_of(int descriptor);

template <class Own>
Own* file_of(int descriptor) {
  auto* file = file_of(descriptor);
  return file != nullptr && file->kind == Own::own_kind ? static_cast<Own*>(file) : nullptr;
}

/// Gives a descriptor, with the O_CLOEXEC and O_NONBLOCK of `flags`.
long open_file(File* file, int flags, int access = O_RDWR);

bool is_blocking(int descriptor);

/// A descriptor may have become ready.
void wake_pollers();

/// Tells each epoll that watches it.
void update_watches(const File& file);

/// It is about to be closed, and may be an epoll or be watched by one.
void end_watches(int descriptor);

/// Whether it is the address of a local socket of the host's. It may be null.
bool leads_to_host(const void* address, socklen_t size);

File* console();
File* random_device();
File* serial_device(const ChannelPort& port);

/// The program is ending, and what it has written still goes out.
void drain_serial_devices();

/// For any socket: the calls that ask about a CAN interface. -ENOTTY for any other.
long control_interface(unsigned request, void* argument);

}  // namespace orrery::hosted
