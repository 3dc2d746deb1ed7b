#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "orrery/fmi/fmu_file.hpp"
#include "orrery/system/scratch_folder.hpp"

namespace orrery {

/// An FMU's code, loaded from a copy of its own, so that it shares no global variable with another.
class FmuLibrary {
 public:
  /// Refuses one that lacks a function which every run calls.
  static Result<std::unique_ptr<FmuLibrary>> load(const FmuFile& fmu);

  explicit FmuLibrary(ScratchFolder folder) : folder_(std::move(folder)) {}
  FmuLibrary(const FmuLibrary&) = delete;
  FmuLibrary& operator=(const FmuLibrary&) = delete;
  ~FmuLibrary();

  [[nodiscard]] Result<void*> find(const std::string& function) const;

  /// An absolute path, which need not exist.
  [[nodiscard]] std::filesystem::path resources() const { return folder_.path() / "resources"; }

  /// Leaves the code in memory for good, as unloading would run some of it.
  void abandon() { handles_.clear(); }

 private:
  Result<> open(const std::filesystem::path& file, int depth = 0);

  ScratchFolder folder_;
  std::vector<void*> handles_;  ///< The FMU's own is the last, after those that it needs.
};

}  // namespace orrery
