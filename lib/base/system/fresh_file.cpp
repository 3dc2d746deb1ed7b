#include "orrery/system/fresh_file.hpp"

#include <cerrno>
#include <cstdio>
#include <string>

#include <fcntl.h>
#include <unistd.h>

namespace orrery {
namespace {

Descriptor create_new_file(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

/// /dev/stdout counts, though it may lead to a regular file.
bool is_pipe_or_device(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_other(path, ignored) ||
         (is_symlink(path, ignored) && path.native().starts_with("/dev/"));
}

}  // namespace

Result<> check_fresh_file(const std::filesystem::path& path) {
  if (std::error_code ignored; is_directory(path, ignored)) {
    return failure("it is a folder; name a file in it", Blame::host);
  }
  const auto written = is_pipe_or_device(path) ? path : path.parent_path() / ".";
  return access(written.c_str(), W_OK) == 0 ? Result<>() : failure(errno_text(), Blame::host);
}

Descriptor create_fresh_file(const std::filesystem::path& path) {
  if (is_pipe_or_device(path)) {
    return Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
  }
  auto file = create_new_file(path);
  return !file && errno == EEXIST && set_aside(path) ? create_new_file(path) : std::move(file);
}

// The new name is claimed first, so that the renaming replaces nothing but an empty file of ours.
bool set_aside(const std::filesystem::path& path) {
  for (std::uint64_t number = 1;; ++number) {
    auto aside = path;
    aside.replace_extension('.' + std::to_string(number) + path.extension().string());
    if (create_new_file(aside)) {
      const int error = std::rename(path.c_str(), aside.c_str()) == 0 ? 0 : errno;
      if (error != 0) {
        unlink(aside.c_str());
      }
      errno = error;
      return error == 0;
    }
    if (errno != EEXIST) {
      return false;
    }
  }
}

}  // namespace orrery
