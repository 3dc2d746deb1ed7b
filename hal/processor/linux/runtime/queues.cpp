// POSIX message queues. The kernel's are too shallow for flight software, unless root says
// otherwise.

#include <cstring>

#include <fcntl.h>
#include <mqueue.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "failure.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

// The limits of Linux, for root.
constexpr long most_messages = 65'536;
constexpr long largest_message = 16L << 20U;
constexpr unsigned priority_count = 32'768;

/// A message that a thread sends, or its room for one.
struct Letter {
  char* bytes;
  std::size_t size;
  unsigned priority;
  bool is_done = false;
};

/// As in Linux, a message goes straight to a thread that waits for one, and takes no room.
class Queue final : public File {
 public:
  static constexpr Kind own_kind = Kind::queue;

  explicit Queue(mq_attr attributes)
      : File(own_kind),
        depth_(attributes.mq_maxmsg),
        largest_(attributes.mq_msgsize),
        memory_(static_cast<char*>(allocate(depth_ * stride()))) {}

  [[nodiscard]] bool has_memory() const { return memory_ != nullptr; }
  [[nodiscard]] bool is_readable() const override { return count_ > 0; }
  [[nodiscard]] bool is_writable() const override { return count_ < depth_; }
  [[nodiscard]] long largest() const { return largest_; }
  [[nodiscard]] mq_attr attributes() const { return {0, depth_, largest_, count_}; }

  /// Returns 0, or the call's error.
  long send(Letter& letter, int descriptor, const timespec* timeout) {
    if (auto* room = take_waiting(&count_)) {
      std::memcpy(room->bytes, letter.bytes, letter.size);
      *room = {room->bytes, letter.size, letter.priority, true};
    } else if (is_writable()) {
      push(letter);
    } else {
      return await(&depth_, letter, descriptor, timeout);
    }
    return 0;
  }

  long receive(Letter& room, int descriptor, const timespec* timeout) {
    if (!is_readable()) {
      return await(&count_, room, descriptor, timeout);
    }
    const auto& first = entry(0);
    std::memcpy(room.bytes, &first + 1, first.size);
    room = {room.bytes, first.size, first.priority};
    head_ = --count_ > 0 ? (head_ + 1) % depth_ : 0;
    if (auto* letter = take_waiting(&depth_)) {
      push(*letter);
    }
    change();
    return 0;
  }

  std::array<char, 256> name{};
  Queue* next_named = nullptr;
  sigevent notice{.sigev_notify = SIGEV_NONE};

 private:
  struct Entry {
    unsigned size;
    unsigned priority;
  };

  [[nodiscard]] long stride() const {
    return static_cast<long>(sizeof(Entry)) + (largest_ + 7) / 8 * 8;
  }

  [[nodiscard]] Entry& entry(long place) const {
    return *reinterpret_cast<Entry*>(memory_ + (head_ + place) % depth_ * stride());
  }

  /// It goes behind those of its priority.
  void push(Letter& letter) {
    auto place = count_++;
    for (; place > 0 && entry(place - 1).priority < letter.priority; --place) {
      std::memcpy(&entry(place), &entry(place - 1), sizeof(Entry) + entry(place - 1).size);
    }
    entry(place) = {static_cast<unsigned>(letter.size), letter.priority};
    std::memcpy(&entry(place) + 1, letter.bytes, letter.size);
    letter.is_done = true;
    if (count_ == 1) {
      notify();
    }
    change();
  }

  /// Wakes the first thread that waits there, and gives its letter; or null.
  static Letter* take_waiting(const void* line) {
    auto* thread = first_thread([=](const Thread& one) { return one.awaited == line; });
    if (thread == nullptr) {
      return nullptr;
    }
    make_ready(*thread);
    return static_cast<Letter*>(thread->request);
  }

  /// A thread that is woken for nothing begins its call again.
  static long await(const void* line, Letter& letter, int descriptor, const timespec* timeout) {
    if (!is_valid(timeout)) {
      return -EINVAL;
    }
    if (!is_blocking(descriptor)) {
      spend();
      return -EAGAIN;
    }
    running->request = &letter;
    const auto woken = wait(line, at(CLOCK_REALTIME, timeout));
    return letter.is_done ? 0 : woken == Woken::by_deadline ? -ETIMEDOUT : restart;
  }

  void notify() {
    if (std::exchange(notice.sigev_notify, SIGEV_NONE) == SIGEV_SIGNAL) {
      siginfo_t info{.si_signo = notice.sigev_signo, .si_code = SI_MESGQ};
      info.si_pid = process_id;
      info.si_value = notice.sigev_value;
      signal_process(info);
    }
  }

  void close() override { release(memory_, depth_ * stride()); }

  long depth_;
  long largest_;
  char* memory_;
  long head_ = 0;
  long count_ = 0;
};

Queue* first_named = nullptr;

/// The link to it in the list of names, which is null if there is none.
Queue*& find_queue(std::string_view name) {
  auto** link = &first_named;
  while (*link != nullptr && (*link)->name.data() != name) {
    link = &(*link)->next_named;
  }
  return *link;
}

long open_queue(const char* name, int flags, mode_t /*mode*/, const mq_attr* asked) {
  auto*& queue = find_queue(name);
  if (queue != nullptr) {
    return (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0
               ? -EEXIST
               : open_file(queue, flags, flags & O_ACCMODE);
  }
  if ((flags & O_CREAT) == 0) {
    return -ENOENT;
  }
  if (std::strchr(name, '/') != nullptr || std::strlen(name) >= sizeof(Queue::name)) {
    return std::strchr(name, '/') != nullptr ? -EACCES : -ENAMETOOLONG;
  }
  const auto attributes = asked != nullptr ? *asked : mq_attr{0, 10, 8192};
  if (attributes.mq_maxmsg <= 0 || attributes.mq_maxmsg > most_messages ||
      attributes.mq_msgsize <= 0 || attributes.mq_msgsize > largest_message) {
    return -EINVAL;
  }
  auto* created = create<Queue>(attributes);
  if (created == nullptr || !created->has_memory()) {
    return -ENOMEM;
  }
  queue = created;
  queue->hold();
  std::ranges::copy(std::string_view(name), queue->name.data());
  return open_file(queue, flags, flags & O_ACCMODE);
}

long unlink_queue(const char* name) {
  auto*& queue = find_queue(name);
  if (queue == nullptr) {
    return -ENOENT;
  }
  std::exchange(queue, queue->next_named)->let_go();
  return 0;
}

long send_message(int descriptor, char* bytes, std::size_t size, unsigned priority,
                  const timespec* timeout) {
  auto* queue = file_of<Queue>(descriptor);
  if (queue == nullptr || slot_of(descriptor)->access == O_RDONLY) {
    return -EBADF;
  }
  if (priority >= priority_count || size > static_cast<std::size_t>(queue->largest())) {
    return priority >= priority_count ? -EINVAL : -EMSGSIZE;
  }
  const FileInUse in_use(*queue);
  Letter letter{bytes, size, priority};
  return queue->send(letter, descriptor, timeout);
}

long receive_message(int descriptor, char* bytes, std::size_t size, unsigned* priority,
                     const timespec* timeout) {
  auto* queue = file_of<Queue>(descriptor);
  if (queue == nullptr || slot_of(descriptor)->access == O_WRONLY) {
    return -EBADF;
  }
  if (size < static_cast<std::size_t>(queue->largest())) {
    return -EMSGSIZE;
  }
  const FileInUse in_use(*queue);
  Letter room{bytes};
  const auto error = queue->receive(room, descriptor, timeout);
  if (error == 0 && priority != nullptr) {
    *priority = room.priority;
  }
  return error != 0 ? error : static_cast<long>(room.size);
}

long change_attributes(int descriptor, const mq_attr* wanted, mq_attr* former) {
  const auto* queue = file_of<Queue>(descriptor);
  if (queue == nullptr) {
    return -EBADF;
  }
  auto attributes = queue->attributes();
  attributes.mq_flags = is_blocking(descriptor) ? 0 : O_NONBLOCK;
  if (wanted != nullptr) {
    kernel(SYS_fcntl, descriptor, F_SETFL, wanted->mq_flags & O_NONBLOCK);
  }
  if (former != nullptr) {
    *former = attributes;
  }
  spend();  // Programs poll with this.
  return 0;
}

long ask_for_notice(int descriptor, const sigevent* notice) {
  auto* queue = file_of<Queue>(descriptor);
  if (notice != nullptr && notice->sigev_notify == SIGEV_THREAD) {
    fail_as_uncovered("with SIGEV_THREAD");
  }
  if (queue == nullptr || (notice != nullptr && queue->notice.sigev_notify != SIGEV_NONE)) {
    return queue == nullptr ? -EBADF : -EBUSY;
  }
  if (notice != nullptr && notice->sigev_notify == SIGEV_SIGNAL &&
      !is_signal(notice->sigev_signo)) {
    return -EINVAL;
  }
  queue->notice = notice != nullptr ? *notice : sigevent{.sigev_notify = SIGEV_NONE};
  return 0;
}

}  // namespace

void serve_queues() {
  serve(SYS_mq_open, open_queue);
  serve(SYS_mq_unlink, unlink_queue);
  serve(SYS_mq_timedsend, send_message);
  serve(SYS_mq_timedreceive, receive_message);
  serve(SYS_mq_getsetattr, change_attributes);
  serve(SYS_mq_notify, ask_for_notice);
}

}  // namespace orrery::hosted
