#pragma once

#include <array>
#include <span>
#include <string>

#include "orrery/core/ring.hpp"
#include "orrery/inputs/input_record.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {

class Journal;

/// Writes down a run's inputs on the scheduler thread, and hands them to one other. It drops none:
/// should that thread fall megabytes behind, the run waits for it.
class InputRecorder final : public InputWitness {
 public:
  explicit InputRecorder(Journal& journal);

  bool see(const Input& input, const Admission& admission) noexcept override;
  bool see(const Response& response) noexcept override;

  /// Scheduler thread: how many records it has written.
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

  /// Scheduler thread: whether a client's input would be written down without a wait.
  [[nodiscard]] bool has_room() const noexcept { return ring_.size() < ring_.capacity() / 2; }

  /// The other thread: the next record, which lasts until the next call; or nothing for now.
  std::string_view take();

  // For a StoredInput that is being made, and for its encoder.

  [[nodiscard]] const Simulation& simulation() const noexcept { return master_.simulation(); }
  [[nodiscard]] const Admission& admission() const noexcept { return *admission_; }
  /// The number of that list. Its names are written down the first time.
  template <class Id>
  std::int64_t list_of(std::span<const Id> ids, const SlotTable& slots) noexcept;
  void append(std::string_view bytes) noexcept;

 private:
  /// A record takes as many of these as it needs.
  struct Piece {
    std::uint8_t size = 0;
    bool is_last = false;
    std::array<char, 126> bytes{};
  };

  template <class Kind>
  void write(Kind input) noexcept;
  template <class Fields>
  void write(std::string_view kind, const Fields& fields) noexcept;
  void commit() noexcept;
  bool claim() noexcept;

  Journal& journal_;
  SimulationMaster& master_;
  Ring<Piece> ring_;
  Piece* piece_ = nullptr;                ///< Claimed, and not yet full.
  std::string_view source_;               ///< Of the record that is being written.
  const Admission* admission_ = nullptr;  ///< Likewise.
  std::uint64_t count_ = 0;
  std::size_t pieces_ = 0;
  bool has_failed_ = false;  ///< The run was stopped while it waited.

  /// A list of ports or parameters is known by its address.
  std::array<const void*, 256> lists_{};
  std::size_t lists_named_ = 0;

  std::string taken_;  ///< The other thread's.
  bool is_taken_whole_ = false;
};

}  // namespace orrery
