#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "orrery/fmi/fmu_batch.hpp"
#include "orrery/fmi/fmu_plan.hpp"

namespace orrery {

/// An FMU's variables as ports, and the calls that keep the two alike.
class FmuPorts {
 public:
  /// Declares the ports, and notes their offsets in the plan. The FMU is being initialised.
  FmuPorts(FmuPlan& plan, FmuInstance& instance, Ports& ports, Notices& notices);

  /// Initialisation has ended, and the IN ports hold what the FMU has. Gets what it has calculated.
  void begin(FmuInstance& instance, Equipment& equipment, std::vector<std::uint32_t> wired_outputs);

  /// Each batch leads to the next, so without this their cache misses would come one after another.
  void prefetch() const noexcept {
#pragma GCC unroll 8
    for (std::size_t line = 0; line < room_.size(); line += 64) {
      __builtin_prefetch(&room_[line]);
    }
  }

  void send(FmuInstance& instance, Equipment& equipment) {
    const auto is_as_sent = [&](auto offset, Word sent) {
      return word_at(offset, equipment) == sent;
    };
    if (!std::equal(watched_words_.begin(), watched_words_.end(), sent_.begin(), is_as_sent)) {
      send_changes(instance, equipment);
    }
    for (auto* batch = inputs_; batch != nullptr; batch = batch->next) {
      batch->send(instance, equipment);
    }
  }

  void receive(FmuInstance& instance, Equipment& equipment) {
    receive_all(outputs_, instance, equipment);
  }

  void transfer(StateArchive& archive) {
    archive.block(std::as_writable_bytes(sent_));
  }

 private:
  /// A variable that is set only when its ports change. Tuning a parameter can be costly, and an
  /// FMU may start from a value that its port holds only in part.
  struct Watched {
    std::size_t words;
    FmuBatch* batch;
  };

  static Word word_at(std::uint32_t offset, const Equipment& equipment) noexcept {
    return static_cast<Word>(equipment.read(InPort<std::int64_t>{offset}));
  }

  static void receive_all(FmuBatch* first, FmuInstance& instance, Equipment& equipment) {
    for (auto* batch = first; batch != nullptr; batch = batch->next) {
      batch->receive(instance, equipment);
    }
  }

  void send_changes(FmuInstance& instance, Equipment& equipment);

  // What a step touches lies together: these, and the batches and arrays of a small FMU in `room_`.
  FmuBatch* inputs_ = nullptr;
  FmuBatch* outputs_ = nullptr;
  std::span<std::uint32_t> watched_words_;  ///< The offsets of each of watched_ in turn.
  std::span<Word> sent_;                    ///< Those words, as the FMU has them.
  alignas(Word) std::array<std::byte, 384> room_{};
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};

  NarrowPorts narrow_;
  std::vector<Watched> watched_;
  FmuBatch* fixed_outputs_ = nullptr;
};

}  // namespace orrery
