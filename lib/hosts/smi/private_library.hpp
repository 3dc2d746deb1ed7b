#pragma once

#include <filesystem>
#include <string>

#include "orrery/core/result.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// A shared library, loaded from a copy in memory so that its global variables are its own even if
/// the same file is loaded again. The libraries that it depends on are shared as usual.
class PrivateLibrary {
 public:
  static Result<PrivateLibrary> open(const std::filesystem::path& file);

  PrivateLibrary(PrivateLibrary&& other) noexcept;
  PrivateLibrary& operator=(PrivateLibrary&&) = delete;
  ~PrivateLibrary();

  /// Null if there is none.
  [[nodiscard]] void* symbol(const char* name) const;

  /// Whether `address` lies in this copy.
  [[nodiscard]] bool contains(const void* address) const;

 private:
  explicit PrivateLibrary(Descriptor copy) : copy_(std::move(copy)) {}

  [[nodiscard]] std::string copy_path() const;

  Descriptor copy_;
  void* handle_ = nullptr;
};

}  // namespace orrery
