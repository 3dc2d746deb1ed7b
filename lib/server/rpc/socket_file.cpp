#include "orrery/rpc/socket_file.hpp"

#include <cerrno>

#include <fmt/core.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace orrery {
namespace {

namespace fs = std::filesystem;

Result<sockaddr_un> address_of(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.native().size() >= sizeof address.sun_path) {
    return failure(fmt::format("the socket's path \"{}\" must have 1 to {} bytes", path.string(),
                               sizeof address.sun_path - 1));
  }
  path.native().copy(address.sun_path, sizeof address.sun_path);
  return address;
}

const sockaddr* generic(const sockaddr_un& address) {
  return reinterpret_cast<const sockaddr*>(&address);
}

Descriptor make_socket(int flags = 0) {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
}

std::optional<std::uint64_t> inode_of(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? std::optional(status.st_ino) : std::nullopt;
}

Result<> clear_the_way(const fs::path& path, const sockaddr_un& address) {
  std::error_code ignored;  // What fails here makes bind() fail too, which says why.
  fs::create_directories(path.parent_path(), ignored);
  const auto status = fs::symlink_status(path, ignored);
  if (!fs::exists(status)) {
    return {};
  }
  if (!fs::is_socket(status)) {
    return failure(path.string() + " exists and is not a socket; choose another --socket");
  }
  const auto probe = make_socket(SOCK_NONBLOCK);
  if (connect(probe.get(), generic(address), sizeof address) == 0 || errno != ECONNREFUSED) {
    return failure(
        path.string() + " is in use by another daemon; stop it, or choose another --socket",
        Blame::host);
  }
  fs::remove(path, ignored);
  return {};
}

Result<> grant(const fs::path& path, const SocketAccess& access) {
  if (access.group) {
    const auto* group =
        getgrnam(access.group->c_str());  // NOLINT(concurrency-mt-unsafe): start-up.
    if (group == nullptr) {
      return failure(fmt::format("there is no group \"{}\"", *access.group));
    }
    if (chown(path.c_str(), static_cast<uid_t>(-1), group->gr_gid) != 0) {
      return failure(fmt::format("cannot give {} to the group {}: {}", path.string(), *access.group,
                                 errno_text()),
                     Blame::host);
    }
  }
  if (chmod(path.c_str(), access.mode) != 0) {
    return failure("cannot set the mode of " + path.string() + ": " + errno_text(), Blame::host);
  }
  return {};
}

}  // namespace

Result<std::pair<SocketFile, Descriptor>> SocketFile::listen(const fs::path& path,
                                                             const SocketAccess& access) {
  const auto address = address_of(path);
  if (const auto cleared = address.and_then([&](auto& name) { return clear_the_way(path, name); });
      !cleared) {
    return failure(cleared.error());
  }
  const auto cannot_listen = [&] {
    return failure(fmt::format("cannot listen on {}: {}; choose a path of your own with --socket",
                               path.string(), errno_text()),
                   Blame::host);
  };
  auto socket = make_socket();
  if (bind(socket.get(), generic(*address), sizeof *address) != 0) {
    return cannot_listen();
  }
  SocketFile file(path);
  // Nobody can connect before listen(), so there is no moment of wider access.
  if (const auto granted = grant(path, access); !granted) {
    return failure(granted.error());
  }
  if (::listen(socket.get(), SOMAXCONN) != 0) {
    return cannot_listen();
  }
  return std::pair(std::move(file), std::move(socket));
}

SocketFile::SocketFile(const fs::path& path) : path_(fs::absolute(path)), inode_(inode_of(path)) {}

SocketFile::~SocketFile() {
  if (!path_.empty() && inode_of(path_) == inode_) {
    unlink(path_.c_str());
  }
}

Result<Descriptor> connect_to(const fs::path& path) {
  const auto address = address_of(path);
  if (!address) {
    return failure(address.error());
  }
  auto socket = make_socket();
  if (connect(socket.get(), generic(*address), sizeof *address) != 0) {
    const auto* fix = errno == EACCES ? "join the socket's group"
                                      : "start orreryd, or name its socket with --socket";
    return failure(
        fmt::format("no daemon can be reached at {}: {}; {}", path.string(), errno_text(), fix),
        Blame::host);
  }
  return socket;
}

}  // namespace orrery
