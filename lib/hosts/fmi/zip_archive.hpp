#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "orrery/core/result.hpp"

struct zip;

namespace orrery {

/// A ZIP file whose names all stay inside it, and whose contents are of a bounded size.
class ZipArchive {
 public:
  static constexpr std::uint64_t max_gibibytes = 1;
  static constexpr std::int64_t max_entries = 65'536;
  static constexpr std::size_t max_name = 1024;

  struct Entry {
    std::uint64_t index;
    std::uint64_t size;
  };

  static Result<ZipArchive> open(const std::filesystem::path& file);

  /// By plain relative paths. The names of folders end in a slash.
  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }

  /// `name` is one of the entries.
  [[nodiscard]] Result<std::string> read(const std::string& name) const;

  /// The entries whose names begin with `prefix`. It writes only plain files and folders, so no
  /// entry can lead another out of `folder`.
  [[nodiscard]] Result<> unpack(const std::filesystem::path& folder,
                                std::string_view prefix = "") const;

 private:
  using Sink = std::function<Result<>(std::string_view)>;

  Result<> list();
  [[nodiscard]] Result<> pour(const std::string& name, const Sink& sink) const;

  std::shared_ptr<zip> archive_;
  std::map<std::string, Entry> entries_;
};

}  // namespace orrery
