#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "orrery/core/result.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// Where the service listens, unless told otherwise.
inline constexpr const char* default_socket_path = "/run/orrery/orreryd.sock";

/// Who may connect, and so command the bench.
struct SocketAccess {
  unsigned mode = 0660;
  std::optional<std::string> group{};
};

/// The name of a listening socket. It is removed at the end, unless another has taken its place.
class SocketFile {
 public:
  /// Replaces the socket of a dead daemon, but never that of a live one, nor another kind of file.
  static Result<std::pair<SocketFile, Descriptor>> listen(const std::filesystem::path& path,
                                                          const SocketAccess& access);

  SocketFile(SocketFile&& other) noexcept
      : path_(std::exchange(other.path_, {})), inode_(other.inode_) {}
  SocketFile& operator=(SocketFile&&) = delete;
  ~SocketFile();

 private:
  explicit SocketFile(const std::filesystem::path& path);

  std::filesystem::path path_;
  std::optional<std::uint64_t> inode_;
};

/// A blocking connection to the daemon at `path`.
Result<Descriptor> connect_to(const std::filesystem::path& path);

}  // namespace orrery
