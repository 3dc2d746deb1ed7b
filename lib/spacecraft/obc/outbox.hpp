#pragma once

#include "orrery/mil1553/fixed_queue.hpp"
#include "orrery/obc/catalogue.hpp"

namespace orrery::obc {

/// One packet of telemetry.
struct Report {
  SimTime time;
  pus::Packet packet;
  /// For housekeeping, which does not name its parameters, and whose structure may be redefined
  /// before anyone decodes it.
  IdList layout;
};

/// Numbers and stamps telemetry, and keeps it until the TTC takes it.
class Outbox {
 public:
  static constexpr std::size_t capacity = 256;

  /// `owner` lasts as long as the run.
  Outbox(Simulation& simulation, std::string_view owner, std::uint16_t apid)
      : simulation_(simulation), owner_(owner), apid_(apid) {}

  /// Without a TTC, telemetry goes nowhere and is not kept.
  void open() noexcept { is_open_ = true; }

  /// `fill(report)` puts its data.
  template <class Fill>
  void send(pus::MessageType type, std::uint16_t destination, Fill fill) noexcept {
    if (auto* report = begin(type, destination)) {
      fill(*report);
      pus::finish(report->packet);
    }
  }

  /// Calls `take(report)` for each, oldest first.
  template <class Take>
  void drain(Take take) noexcept {
    for (; !queue_.empty(); queue_.pop()) {
      take(queue_.front());
    }
  }

  void transfer(StateArchive& archive);

 private:
  Report* begin(pus::MessageType type, std::uint16_t destination) noexcept;

  Simulation& simulation_;
  std::string_view owner_;
  std::uint16_t apid_;
  bool is_open_ = false;
  std::uint16_t sequence_ = 0;
  std::array<std::uint16_t, pus::report_kinds.size()> counts_{};
  mil1553::FixedQueue<Report> queue_{capacity};
};

}  // namespace orrery::obc
