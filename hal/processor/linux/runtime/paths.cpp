// Opening files, and asking about them.

#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/un.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "files.hpp"
#include "session.hpp"

namespace orrery::hosted {
namespace {

/// The launcher has made an empty file for each device. So any path or link to one will do.
struct Device {
  dev_t file_system = 0;
  ino_t number = 0;
  const ChannelPort* port = nullptr;
  File* (*other)() = nullptr;
};

std::array<Device, channel_max_ports + 3> devices;
std::size_t device_count = 0;

void add_device(const char* path, const ChannelPort* port, File* (*other)()) {
  struct stat file {};
  require(kernel(SYS_stat, path, &file) == 0, "only Orrery's launcher can start this");
  devices[device_count++] = {file.st_dev, file.st_ino, port, other};
}

const Device* find_device(const struct stat& file) {
  const auto* found = std::ranges::find_if(devices, [&](const Device& device) {
    return device.file_system == file.st_dev && device.number == file.st_ino;
  });
  return found != devices.end() ? found : nullptr;
}

/// A mount that cannot be written is the host's. Its pipes and sockets could still be written to.
bool is_on_host(int folder, const char* path) {
  const auto place = kernel(SYS_openat, folder, path, O_PATH);
  struct statfs system {};
  kernel(SYS_fstatfs, place, &system);
  kernel(SYS_close, place);
  return (system.f_flags & ST_RDONLY) != 0;
}

bool has_had_writer(long pipe) {
  pollfd state{static_cast<int>(pipe), POLLIN};
  char none = 0;
  return kernel(SYS_poll, &state, 1, 0) > 0 || kernel(SYS_read, pipe, &none, 1) == -EAGAIN;
}

/// Each end of a named pipe waits for the other.
long open_pipe(int folder, const char* path, int flags) {
  static constexpr char an_opening{};
  const bool waits = (flags & O_NONBLOCK) == 0;
  const bool reads = (flags & O_ACCMODE) == O_RDONLY;
  for (long pipe = -ENXIO;;) {
    if (pipe == -ENXIO && (pipe = kernel(SYS_openat, folder, path, flags | O_NONBLOCK)) >= 0) {
      wake(&an_opening);
    }
    if (!waits || (pipe < 0 ? pipe != -ENXIO : !reads || has_had_writer(pipe))) {
      kernel(SYS_fcntl, pipe, F_SETFL, flags);
      return pipe;
    }
    if (wait(&an_opening, never) == Woken::by_signal) {
      kernel(SYS_close, pipe);
      return restart;
    }
  }
}

long open_at(int folder, const char* path, int flags) {
  struct stat file {};
  const auto error = kernel(SYS_newfstatat, folder, path, &file, 0);
  if (const auto* device = error == 0 ? find_device(file) : nullptr) {
    return open_file(device->port != nullptr ? serial_device(*device->port) : device->other(),
                     flags, flags & O_ACCMODE);
  }
  if (const std::string_view name = error == -ENOENT ? path : "";
      name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) {
    warn_of_unjoined(port_device, name);
    return error;
  }
  if (S_ISFIFO(file.st_mode) && (flags & O_PATH) == 0) {
    return is_on_host(folder, path) ? -EACCES : open_pipe(folder, path, flags);
  }
  return forward();
}

/// Numbers what the host has numbered by chance, from 1, in the order in which it is first seen.
/// Once the table is full, all others have one number.
class Renumbering {
 public:
  std::size_t operator()(std::uint64_t first, std::uint64_t second = 0) {
    const std::pair key(first, second);
    auto* found = std::find(seen_.data(), &seen_[count_], key);
    if (found == &seen_[count_] && count_ + 1 < seen_.size()) {
      seen_[count_++] = key;
    }
    return found - seen_.data() + 1;
  }

 private:
  std::array<std::pair<std::uint64_t, std::uint64_t>, 4096> seen_{};
  std::size_t count_ = 0;
};

constinit Renumbering disks;
constinit Renumbering nameless_files;

/// The host's times and disks would differ from run to run.
long describe(int folder, const char* path, struct stat* file, int flags) {
  const auto error = kernel(SYS_newfstatat, folder, path, file, flags);
  if (error != 0) {
    spend();  // Programs poll for a file.
    return error;
  }
  const auto* own = (flags & AT_EMPTY_PATH) != 0 && (path == nullptr || *path == '\0')
                        ? file_of(folder)
                        : nullptr;
  if (own != nullptr || find_device(*file) != nullptr) {
    const bool is_socket = own != nullptr && own->kind == File::Kind::socket;
    *file = {
        .st_nlink = 1, .st_mode = 0666U | (is_socket ? S_IFSOCK : S_IFCHR), .st_blksize = 4096};
  }
  if (file->st_nlink == 0 || S_ISFIFO(file->st_mode) || S_ISSOCK(file->st_mode)) {
    file->st_ino = nameless_files(file->st_dev, file->st_ino);
    file->st_dev = 0;
  }
  file->st_dev = disks(file->st_dev);
  file->st_atim = file->st_mtim = file->st_ctim = to_timespec(setup.date_of_files);
  return 0;
}

/// How full a disk of the host's is would differ too, and the program cannot write to one.
long describe_file_system(const void* /*which*/, struct statfs* system) {
  const auto error = forward();
  if (error == 0 && (system->f_flags & ST_RDONLY) != 0) {
    system->f_bfree = system->f_bavail = system->f_ffree = 0;
  }
  if (error == 0) {
    system->f_fsid = {};
  }
  return error;
}

}  // namespace

bool leads_to_host(const void* address, socklen_t size) {
  sockaddr_un local{};
  if (address != nullptr) {
    std::memcpy(&local, address, std::min<std::size_t>(size, sizeof local));
  }
  std::array<char, sizeof local.sun_path + 1> path{};
  std::ranges::copy(local.sun_path, path.data());
  return local.sun_family == AF_UNIX && path[0] != '\0' && is_on_host(AT_FDCWD, path.data());
}

void serve_paths() {
  add_device("/dev/console", nullptr, console);
  add_device("/dev/urandom", nullptr, random_device);
  for (const auto& port : ports()) {
    if (port.kind == port_device) {
      add_device(port.name, &port, nullptr);
    }
  }
  serve(SYS_openat, open_at);
  serve(
      SYS_open, +[](const char* path, int flags) { return open_at(AT_FDCWD, path, flags); });
  serve(
      SYS_creat, +[](const char* path) { return open_at(AT_FDCWD, path, 0); });
  serve(SYS_newfstatat, describe);
  serve(
      SYS_stat,
      +[](const char* path, struct stat* file) { return describe(AT_FDCWD, path, file, 0); });
  serve(
      SYS_lstat, +[](const char* path, struct stat* file) {
        return describe(AT_FDCWD, path, file, AT_SYMLINK_NOFOLLOW);
      });
  serve(
      SYS_fstat, +[](int descriptor, struct stat* file) {
        return describe(descriptor, "", file, AT_EMPTY_PATH);
      });
  serve(SYS_statfs, describe_file_system);
  serve(SYS_fstatfs, describe_file_system);
}

}  // namespace orrery::hosted
