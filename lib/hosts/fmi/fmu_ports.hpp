#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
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
  void begin(Equipment& equipment, std::vector<std::uint32_t> wired_outputs);

  void send(Equipment& equipment) {
    const auto is_as_sent = [&](auto offset, Word sent) {
      return word_at(offset, equipment) == sent;
    };
    if (!std::equal(watched_words_.begin(), watched_words_.end(), sent_.begin(), is_as_sent)) {
      send_changes(equipment);
    }
    carry_all(inputs_, equipment);
  }

  void receive(Equipment& equipment) { carry_all(outputs_, equipment); }

  void transfer(StateArchive& archive) { archive.block(std::as_writable_bytes(std::span(sent_))); }

 private:
  using Batches = std::vector<std::unique_ptr<FmuBatch>>;

  /// A variable that is set only when its ports change. Tuning a parameter can be costly, and an
  /// FMU may start from a value that its port holds only in part.
  struct Watched {
    std::uint32_t words;
    std::unique_ptr<FmuBatch> batch;
  };

  static Word word_at(std::uint32_t offset, const Equipment& equipment) noexcept {
    return static_cast<Word>(equipment.read(InPort<std::int64_t>{offset}));
  }

  static void carry_all(const Batches& batches, Equipment& equipment) {
    for (const auto& batch : batches) {
      batch->carry(equipment);
    }
  }

  void send_changes(Equipment& equipment);
  void watch(const FmiVariable& variable, std::vector<std::uint32_t> offsets,
             FmuInstance& instance);

  NarrowPorts narrow_;
  Batches inputs_;
  std::vector<Watched> watched_;
  std::vector<std::uint32_t> watched_words_;  ///< The offsets of each of watched_ in turn.
  std::vector<Word> sent_;                    ///< Those words, as the FMU has them.
  Batches outputs_;
  Batches fixed_outputs_;
};

}  // namespace orrery
