#pragma once

#include <bitset>

#include "orrery/bus/mapped_values.hpp"
#include "orrery/sim/bus.hpp"

namespace orrery::mil1553 {

/// What the bus's own controller sends in each minor frame.
class FrameTable {
 public:
  static constexpr std::size_t max_minor_frames = 256;
  static constexpr std::size_t max_messages = 4000;

  /// For loading only. Adds to `flaws` whatever is wrong, a frame that does not fit among them.
  void build(const BusPlan& plan, const MessageLayout& layout, Duration dt,
             std::vector<Flaw>& flaws);

  /// The transfers of the minor frame that begins at `now`, which is `elapsed` after the first did.
  std::span<Transfer> fill(SimTime now, Duration elapsed, MappedValues& values) noexcept;

  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] Duration minor() const noexcept { return minor_; }
  [[nodiscard]] const std::vector<FrameLoad>& loads() const noexcept { return loads_; }

 private:
  struct Entry {
    Transfer transfer;
    const MappedMessage* mapped = nullptr;  ///< Where the data come from, if not from `data`.
    std::vector<TableWord> data{};
    std::bitset<max_minor_frames> frames{};
  };

  Checked<> set_periods(const FramePlan& frames, Duration dt);
  Checked<> add(const MessagePlan& message, const BusPlan& plan, const MessageLayout& layout);
  void check_all_are_sent(const MessageLayout& layout, std::vector<Flaw>& flaws) const;
  Checked<> measure(const BusPlan& plan);

  Duration minor_{};
  std::size_t count_ = 1;  ///< Of minor frames in the major one.
  std::vector<Entry> entries_;
  std::vector<FrameLoad> loads_;
  std::vector<Transfer> outgoing_;
};

}  // namespace orrery::mil1553
