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

/// The application process that sends a report, and the one on the ground that it is for.
struct Address {
  std::uint16_t apid = 0;
  std::uint16_t destination = 0;

  bool operator==(const Address&) const = default;
};

/// Numbers and stamps telemetry, and keeps it until the TTC takes it.
class Outbox {
 public:
  static constexpr std::size_t capacity = 256;
  static constexpr std::size_t max_addresses = 256;

  /// `owner` lasts as long as the run.
  Outbox(Simulation& simulation, std::string_view owner) : simulation_(simulation), owner_(owner) {}

  /// Without a TTC, telemetry goes nowhere and is not kept.
  void open() noexcept { is_open_ = true; }

  /// `fill(report)` puts its data.
  template <class Fill>
  void send(pus::MessageType type, const Address& address, Fill fill) noexcept {
    if (auto* report = begin(type, address)) {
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

  /// About the OBC.
  void warn(const WarningKind& kind, const Evidence& evidence = {}) noexcept {
    simulation_.notices.warn(kind, owner_, evidence);
  }

  void transfer(StateArchive& archive);
  void restore_version_1(StateArchive& archive, std::uint16_t apid);

 private:
  /// The message type counters of one address.
  struct Counters {
    Address address;
    std::array<std::uint16_t, pus::report_kinds.size()> counts;
  };

  Report* begin(pus::MessageType type, const Address& address) noexcept;
  Counters& counters_of(const Address& address) noexcept;

  Simulation& simulation_;
  std::string_view owner_;
  bool is_open_ = false;
  std::array<std::uint16_t, pus::max_apid + 1> sequences_{};
  std::array<Counters, max_addresses> counters_{};  ///< The one that was used last comes first.
  std::size_t addresses_ = 0;
  mil1553::FixedQueue<Report> queue_{capacity};
};

}  // namespace orrery::obc
