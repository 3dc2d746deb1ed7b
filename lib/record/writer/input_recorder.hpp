#pragma once

#include <array>
#include <string>
#include <vector>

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

  /// The other thread: the next record, which lasts until the next call; or nothing for now.
  std::string_view take();

 private:
  /// A record takes as many of these as it needs.
  struct Piece {
    std::uint8_t size = 0;
    bool is_last = false;
    std::array<char, 126> bytes{};
  };

  void write(const Injection& injection, const Admission& admission) noexcept;
  void write(const EventCreation& creation, const Admission& admission) noexcept;
  void write(const EventDeletion& deletion, const Admission& admission) noexcept;
  void write(const ServiceCall& call, const Admission& admission) noexcept;
  void write(const FaultInjection& injection, const Admission& admission) noexcept;
  void write(const FaultClearing& clearing, const Admission& admission) noexcept;
  void write(const Uplink& uplink, const Admission& admission) noexcept;
  void write(const Delivery& delivery, const Admission& admission) noexcept;
  void write(const Readings& readings, const Admission& admission) noexcept;
  void write(const Halt& halt, const Admission& admission) noexcept;

  template <class Id>
  void write_values(std::string_view kind, std::span<const Id> ids, const SlotTable& slots,
                    std::span<const Value> values) noexcept;
  template <class... Fields>
  void begin(std::string_view kind, const Fields&... fields) noexcept;
  template <class Field>
  void put(const Field& field) noexcept;
  void put_number(InputTag tag, std::uint64_t number, std::size_t size) noexcept;
  void put_bytes(std::string_view bytes) noexcept;
  void finish() noexcept;
  void commit() noexcept;
  bool claim() noexcept;

  Journal& journal_;
  SimulationMaster& master_;
  Simulation& simulation_;
  Ring<Piece> ring_;
  Piece* piece_ = nullptr;   ///< Claimed, and not yet full.
  std::string_view source_;  ///< Of the record that is being written.
  std::uint64_t count_ = 0;
  std::size_t pieces_ = 0;
  bool has_failed_ = false;  ///< The run was stopped while it waited.

  /// Names are written once for each list of ports or parameters, which is known by its address.
  std::array<const void*, 256> lists_{};
  std::size_t lists_named_ = 0;

  std::string taken_;  ///< The other thread's.
  bool is_taken_whole_ = false;
};

}  // namespace orrery
