#pragma once

#include <functional>
#include <memory>
#include <string>

#include "orrery/run_file/run_file.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// Keeps the compressed blocks of a run's inputs for its checkpoints. Beyond the last megabyte they
/// are in a temporary file that has no name. A copy is a snapshot, which any thread may read.
class InputStore {
 public:
  /// It is kept even after an error, which says why that has to be in memory.
  Result<> add(const Block& block);

  /// Shows `visit` each block in order, until that fails.
  Result<> each(const std::function<Result<>(Block)>& visit) const;

 private:
  Result<> spill();
  Result<std::string> read(std::uint64_t offset, std::size_t size) const;

  std::shared_ptr<Descriptor> file_;
  std::uint64_t spilt_ = 0;  ///< What is in the file up to here never changes.
  std::string recent_;
};

}  // namespace orrery
