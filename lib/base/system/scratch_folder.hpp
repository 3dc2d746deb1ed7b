#pragma once

#include <filesystem>
#include <utility>

#include "orrery/core/result.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// A folder under $TMPDIR that only this user can enter, removed with all in it.
///
/// It is locked while it is in use. So one that is not locked was left by a process that was
/// killed, and any other may remove it.
class ScratchFolder {
 public:
  static Result<ScratchFolder> create();

  /// Removes those of this user's folders that nobody holds.
  static void sweep();

  ScratchFolder(ScratchFolder&&) noexcept = default;
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  /// It is absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  ScratchFolder(std::filesystem::path path, Descriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace orrery
