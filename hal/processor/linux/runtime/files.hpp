// Devices, network sockets, timers and queues are the runtime's own files. Each descriptor of one
// is an eventfd to the kernel, which so keeps its number and its flags, and can poll it.
#pragma once

#include <new>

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

  /// One that is readable can also be full.
  [[nodiscard]] virtual bool is_full() const { return false; }

  /// One of those two may have changed: wakes the threads that wait for the file or poll it.
  void change();

  void hold() { ++holders_; }
  void let_go();

  const Kind kind;

 protected:
  ~File() = default;

  /// Returns 0 once it is readable, or the call's error.
  [[nodiscard]] long await_input(const Transfer& transfer) const;

 private:
  template <class Own, class... Arguments>
  friend Own* create(Arguments... arguments);
  friend void begin_to_poll(int descriptor);

  /// Nothing holds it any more.
  virtual void close() {}

  std::size_t size_ = 0;
  int holders_ = 0;
  bool is_polled_ = false;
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
  File* file = nullptr;  ///< Null if it is the kernel's.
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
long open_file(File* file, int flags);

bool is_blocking(int descriptor);

/// From now on, the kernel is told when the descriptor's file is ready.
void begin_to_poll(int descriptor);

/// A descriptor may have become ready.
void wake_pollers();

File* console();
File* random_device();
File* serial_device(const ChannelPort& port);

/// For any socket: the calls that ask about a CAN interface. -ENOTTY for any other.
long control_interface(unsigned request, void* argument);

}  // namespace orrery::hosted
