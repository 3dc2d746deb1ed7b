#include "orrery/system/outside_call.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <seccomp.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

namespace orrery {
namespace {

using Target = std::optional<FixedText>;
using PathText = std::array<char, PATH_MAX>;

/// /dev/null, zero, full, random, urandom and tty, from the kernel's admin-guide/devices.txt.
bool is_harmless_device(const struct stat& file) {
  const std::array harmless{makedev(1, 3), makedev(1, 5), makedev(1, 7),
                            makedev(1, 8), makedev(1, 9), makedev(5, 0)};
  return S_ISCHR(file.st_mode) && std::ranges::count(harmless, file.st_rdev) > 0;
}

/// The user has chosen those, and a model may well open /dev/stderr.
bool is_standard_stream(const struct stat& file) {
  return std::ranges::any_of(std::array{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, [&](int fd) {
    struct stat stream {};
    return fstat(fd, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino;
  });
}

bool leads_outside(const char* path, std::uint64_t flags) {
  struct stat file {};
  if ((flags & O_PATH) != 0 || stat(path, &file) != 0 || is_standard_stream(file)) {
    return false;
  }
  if (S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode)) {
    return !is_harmless_device(file);
  }
  // Writing to /sys drives lines and cards, and another program listens at a named pipe.
  struct statfs system {};
  return (flags & O_ACCMODE) != O_RDONLY && statfs(path, &system) == 0 &&
         (system.f_type == SYSFS_MAGIC ||
          (S_ISFIFO(file.st_mode) && system.f_type != PIPEFS_MAGIC));
}

/// A thread that stands in a system call.
class Caller {
 public:
  explicit Caller(pid_t thread) : thread_(thread) {}

  Target of_call(const seccomp_data& call) {
    const auto target = look_at(call.nr, call.args);
    if (target && is_isolated()) {
      return {};
    }
    return is_unreadable_ ? FixedText("the files of a process that may not be inspected") : target;
  }

 private:
  /// A flight program has namespaces of its own, where a path or an address is not the host's.
  [[nodiscard]] bool is_isolated() const {
    return std::ranges::all_of(std::array{"net", "mnt"}, [this](const char* kind) {
      const auto namespace_of = [kind](pid_t thread) {
        std::array<char, 64> path{};
        std::snprintf(path.data(), path.size(), "/proc/%d/ns/%s", thread, kind);
        struct stat file {};
        return stat(path.data(), &file) == 0 ? file.st_ino : 0;
      };
      const auto its = namespace_of(thread_);
      return its != 0 && its != namespace_of(getpid());
    });
  }

  Target look_at(int number, std::span<const __u64, 6> argument) {
    switch (number) {
      case SCMP_SYS(open):
        return of_file(AT_FDCWD, argument[0], argument[1]);
      case SCMP_SYS(creat):
        return of_file(AT_FDCWD, argument[0], O_WRONLY);
      case SCMP_SYS(openat):
        return of_file(static_cast<int>(argument[0]), argument[1], argument[2]);
      case SCMP_SYS(openat2):  // Its flags begin a structure.
        return of_file(static_cast<int>(argument[0]), argument[1],
                       read<std::uint64_t>(argument[2]));
      case SCMP_SYS(socket):
        return of_socket(static_cast<int>(argument[0]), static_cast<int>(argument[1]));
      case SCMP_SYS(bind):
      case SCMP_SYS(connect):
        return of_address(argument[1], argument[2]);
      case SCMP_SYS(sendto):
        return of_address(argument[4], argument[5]);
      case SCMP_SYS(sendmsg):
        return of_messages(argument[1], 1);
      case SCMP_SYS(sendmmsg):
        return of_messages(argument[1], std::min<std::uint64_t>(argument[2], UIO_MAXIOV));
      default:
        return FixedText("the I/O ports");
    }
  }

  /// What lies beyond `size`, or is not mapped, reads as zeros. The kernel refuses the latter.
  template <class T>
  T read(std::uint64_t address, std::size_t size = sizeof(T)) {
    T value{};
    size = std::min(size, sizeof value);
    const iovec own{&value, size};
    // A text may end just before a page that is not mapped, and a piece is read whole or not at
    // all.
    constexpr std::size_t page = 4096;
    const auto first = std::min(size, page - address % page);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process.
    auto* const start = reinterpret_cast<char*>(address);
    if (start == nullptr) {
      return value;
    }
    const std::array<iovec, 2> pieces{{{start, first}, {start + first, size - first}}};
    if (process_vm_readv(thread_, &own, 1, pieces.data(), pieces.size(), 0) < 0 &&
        errno != EFAULT) {
      is_unreadable_ = true;
    }
    return value;
  }

  /// A name for what `path` means to the caller.
  [[nodiscard]] PathText as_seen_from(int folder, const char* path) const {
    PathText whole{};
    const int length =
        path[0] == '/' ? 0
        : folder == AT_FDCWD
            ? std::snprintf(whole.data(), whole.size(), "/proc/%d/cwd/", thread_)
            : std::snprintf(whole.data(), whole.size(), "/proc/%d/fd/%d/", thread_, folder);
    std::string_view(path).copy(whole.data() + length, whole.size() - length - 1);
    return whole;
  }

  Target of_file(int folder, std::uint64_t address, std::uint64_t flags) {
    const auto path = read<PathText>(address, PATH_MAX - 1);
    return leads_outside(as_seen_from(folder, path.data()).data(), flags) ? FixedText(path.data())
                                                                          : Target();
  }

  /// Java and the C library make sockets just to learn about the host, so the usual kinds are
  /// judged by their addresses.
  static Target of_socket(int family, int type) {
    const bool is_raw = (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) == SOCK_RAW;
    if (family == AF_UNIX || family == AF_NETLINK ||
        ((family == AF_INET || family == AF_INET6) && !is_raw)) {
      return {};
    }
    return FixedText(family == AF_CAN ? "a CAN socket" : "a raw socket");
  }

  /// An mmsghdr begins with a msghdr.
  Target of_messages(std::uint64_t address, std::size_t count) {
    Target target;
    for (std::size_t index = 0; index < count && !target; ++index) {
      const auto message = read<msghdr>(address + index * sizeof(mmsghdr));
      target = of_address(reinterpret_cast<std::uint64_t>(message.msg_name), message.msg_namelen);
    }
    return target;
  }

  Target of_address(std::uint64_t address, std::uint64_t length) {
    const auto size = static_cast<socklen_t>(length);
    switch (read<sa_family_t>(address, size)) {
      case AF_INET: {
        const auto peer = read<sockaddr_in>(address, size);
        return endpoint(AF_INET, &peer.sin_addr, peer.sin_port);
      }
      case AF_INET6: {
        const auto peer = read<sockaddr_in6>(address, size);
        return endpoint(AF_INET6, &peer.sin6_addr, peer.sin6_port);
      }
      case AF_UNIX:
        return of_local_socket(address, size);
      default:
        return {};
    }
  }

  /// The C library tries the sockets of services that few hosts run. A name that is not there
  /// reaches nothing, and is not worth a word.
  Target of_local_socket(std::uint64_t address, socklen_t size) {
    constexpr auto offset = offsetof(sockaddr_un, sun_path);
    if (size <= offset) {
      return {};
    }
    const auto name =
        read<PathText>(address + offset, std::min<std::size_t>(size, sizeof(sockaddr_un)) - offset);
    if (name[0] == '\0') {
      return FixedText("@").append(&name[1]);
    }
    return access(as_seen_from(AT_FDCWD, name.data()).data(), F_OK) == 0 ? FixedText(name.data())
                                                                         : Target();
  }

  static FixedText endpoint(int family, const void* host, in_port_t port) {
    std::array<char, INET6_ADDRSTRLEN> name{};
    inet_ntop(family, host, name.data(), name.size());
    std::array<char, INET6_ADDRSTRLEN + 16> text{};
    std::snprintf(text.data(), text.size(), family == AF_INET ? "%s:%d" : "[%s]:%d", name.data(),
                  ntohs(port));
    return FixedText(text.data());
  }

  pid_t thread_;
  bool is_unreadable_ = false;
};

}  // namespace

std::span<const int> calls_that_may_reach_outside() {
  static constexpr std::array calls{SCMP_SYS(open),     SCMP_SYS(creat),  SCMP_SYS(openat),
                                    SCMP_SYS(openat2),  SCMP_SYS(socket), SCMP_SYS(bind),
                                    SCMP_SYS(connect),  SCMP_SYS(sendto), SCMP_SYS(sendmsg),
                                    SCMP_SYS(sendmmsg), SCMP_SYS(ioperm), SCMP_SYS(iopl)};
  return calls;
}

std::optional<FixedText> outside_target_of(const seccomp_notif& call) {
  return Caller(static_cast<pid_t>(call.pid)).of_call(call.data);
}

}  // namespace orrery
