#pragma once

#include <string>
#include <vector>

#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// One part's share of a saved state.
struct SavedPart {
  std::string name;  ///< A model's id, or one of the simulator's own in brackets.
  std::uint32_t version = 0;
  std::string obstacle{};  ///< Why it cannot be saved, if so.
  std::size_t size = 0;
};

/// A run between two instants. If any part has an obstacle, none has bytes.
struct SavedState {
  Progress progress;
  /// A hash of all that gives the numbers in `archive` their meaning.
  std::uint64_t numbering = 0;
  std::vector<SavedPart> parts;
  StateArchive archive;  ///< The parts, one after another.
};

/// Saves and restores the whole state of a SimulationMaster whose models have started. What depends
/// on the bench is left out, so a state fits wherever the models run and whatever paces them.
class MasterState {
 public:
  /// For any thread: a state with its names, and with room for all but a large model's bytes.
  [[nodiscard]] static SavedState blank(const SimulationMaster& master);

  /// Fills in a blank(). If a model or a worker fails at this, so does the run.
  static Attempt<> save(SimulationMaster& master, SavedState& state) noexcept;

  /// Why the state cannot be restored into this master and run to its end. Empty if it can.
  [[nodiscard]] static std::vector<std::string> obstacles(const SimulationMaster& master,
                                                          const SavedState& state);

  /// The master is standing by. After an error that obstacles() did not foresee, it is of no use.
  /// A later stop time is not refused here: an FMU that still holds the earlier one says so.
  static Result<> restore(SimulationMaster& master, const SavedState& state);

 private:
  /// The obstacles that are in the parts.
  [[nodiscard]] static std::vector<std::string> misfits(const SimulationMaster& master,
                                                        const SavedState& state);

  /// Calls `visit(name, version, transfer)` for each part, in the order of saving.
  template <class Master, class Visit>
  static void for_each_part(Master& master, Visit visit);
};

}  // namespace orrery
