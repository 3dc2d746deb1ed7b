#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "orrery/fmi/fmu_source.hpp"

namespace orrery {

/// One instance's code, which shares no global variable with another's.
class FmuLibrary {
 public:
  /// Refuses one that lacks a function which every run calls.
  static Result<std::unique_ptr<FmuLibrary>> load(FmuSource& source);

  explicit FmuLibrary(FmuSource::Place place) : place_(std::move(place)) {}
  FmuLibrary(const FmuLibrary&) = delete;
  FmuLibrary& operator=(const FmuLibrary&) = delete;
  ~FmuLibrary();

  [[nodiscard]] Result<void*> find(const std::string& function) const;

  /// The copy of its shared library.
  [[nodiscard]] const std::filesystem::path& file() const { return place_.library; }

  /// An absolute path, which need not exist.
  [[nodiscard]] std::filesystem::path resources() const { return place_.folder / "resources"; }

  /// Leaves the code in memory for good, as unloading would run some of it.
  void abandon() { handles_.clear(); }

 private:
  Result<> open(const std::filesystem::path& file, int depth = 0);

  FmuSource::Place place_;
  std::vector<void*> handles_;  ///< The FMU's own is the last, after those that it needs.
};

}  // namespace orrery
