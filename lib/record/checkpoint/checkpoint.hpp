#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "orrery/checkpoint/checkpoint_agenda.hpp"
#include "orrery/checkpoint/checkpoint_terms.hpp"
#include "orrery/run_file/batch.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/sim/master_state.hpp"

namespace orrery {

class RunWriter;

/// A run at one time. With the inputs, which lie beside it in its file, it is enough to get there
/// again without the bytes of its state. docs/checkpoints.md defines how it is stored.
struct Checkpoint {
  /// A file that a model is made from.
  struct Ingredient {
    std::string key;  ///< "equipment[2].library"
    std::string hash;
  };

  SavedState state;
  std::uint64_t inputs = 0;  ///< How many the run had had.
  std::vector<Term> terms{};
  std::vector<Ingredient> ingredients{};
  std::vector<Agenda> agendas{};  ///< Oldest first. The first is from the start of time.
  std::vector<WarningCount> warnings{};
};

/// A checkpoint, and the file that has its inputs.
struct StoredCheckpoint {
  RunReader file;
  Checkpoint checkpoint;

  /// Refuses a file that is cut, damaged, foreign or newer, and says which.
  static Result<StoredCheckpoint> open(const std::filesystem::path& path);

  /// Of a checkpoint's own file, or of the recording of a restored run.
  static Result<StoredCheckpoint> read(RunReader file);
  [[nodiscard]] static bool is_in(const RunReader& file);
};

Result<> add_checkpoint(Batch& batch, const Checkpoint& checkpoint);

/// Whether write_checkpoint() is likely to succeed. It changes nothing.
Result<> check_checkpoint_path(const std::filesystem::path& path, bool overwrite);

/// The file gets its name once it is whole and on the disk, so a failure loses no older one.
Result<> write_checkpoint(const std::filesystem::path& path, bool overwrite, const Batch& batch,
                          const std::function<Result<>(RunWriter&)>& copy_inputs);

}  // namespace orrery
