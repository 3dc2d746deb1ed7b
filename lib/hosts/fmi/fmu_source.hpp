#pragma once

#include <filesystem>
#include <memory>

#include "orrery/fmi/fmu_file.hpp"
#include "orrery/system/scratch_folder.hpp"

namespace orrery {

/// What the instances of one FMU are made from, so that it is read and unpacked once.
class FmuSource {
 public:
  /// Where an instance has its files.
  struct Place {
    std::filesystem::path folder;
    std::filesystem::path library;  ///< Other instances load the same only if it has no state.
    std::shared_ptr<const ScratchFolder> first;
    std::shared_ptr<const ScratchFolder> others;  ///< Null, unless `folder` is its own and in this.
  };

  /// The one that this thread has opened, if that is still held. A scenario is loaded by one
  /// thread, and its instances let go once they have started, so the next reads the file anew.
  static Result<std::shared_ptr<FmuSource>> open(const std::filesystem::path& path);

  explicit FmuSource(FmuFile file) : file_(std::move(file)) {}

  [[nodiscard]] const FmuFile& file() const { return file_; }

  Result<Place> place_an_instance();

 private:
  Result<Place> place_the_first(const std::filesystem::path& library);
  Result<Place> place_another(const std::filesystem::path& library);

  FmuFile file_;
  std::shared_ptr<const ScratchFolder> first_;   ///< Of the first instance.
  std::shared_ptr<const ScratchFolder> others_;  ///< With a folder for each other that needs one.
  std::size_t folders_ = 0;                      ///< In that.
  bool has_state_ = true;
};

}  // namespace orrery
