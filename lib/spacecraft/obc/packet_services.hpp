#pragma once

#include "orrery/obc/events.hpp"
#include "orrery/obc/housekeeping.hpp"

namespace orrery::obc {

/// The OBC's application processes, with PUS services 1, 3, 17 and 20. Its own also has service 5.
class PacketServices {
 public:
  static constexpr std::size_t inbox_capacity = 64;
  static constexpr std::int64_t max_requests_per_step = 16;

  struct Tally {
    std::int64_t executed = 0;
    std::int64_t rejected = 0;
  };

  /// `owner` lasts as long as the run.
  PacketServices(Simulation& simulation, std::string_view owner, std::uint16_t apid)
      : simulation_(simulation), owner_(owner), catalogue_(apid), outbox_(simulation, owner) {}

  /// Once all equipment is there.
  Result<> bind(const std::vector<HousekeepingSettings>& structures);

  /// Keeps a telecommand for the next step. False if there is no room.
  bool receive(pus::Bytes packet) noexcept;

  /// Answers the telecommands that are waiting, and sends the housekeeping that is due.
  Tally step(SimTime now) noexcept;

  void raise(Event event, std::uint16_t detail = 0) noexcept;

  [[nodiscard]] std::uint16_t apid() const noexcept { return catalogue_.own_apid(); }
  [[nodiscard]] const Catalogue& catalogue() const noexcept { return catalogue_; }
  [[nodiscard]] const Housekeeping& housekeeping() const noexcept { return housekeeping_; }
  [[nodiscard]] Outbox& outbox() noexcept { return outbox_; }

  void transfer(StateArchive& archive);
  /// In that version of the OBC's state, all was of the OBC's own process.
  void restore_version_1(StateArchive& archive);

 private:
  bool serve(pus::Bytes packet, SimTime now) noexcept;
  [[nodiscard]] bool hosts(std::uint16_t process) const noexcept;
  [[nodiscard]] pus::Verdict<> accept(const pus::TelecommandHeader& header) const noexcept;
  void execute(Request& request, SimTime now) noexcept;
  void test_connection(Request& request) noexcept;
  void switch_events(Request& request) noexcept;
  void report_parameters(Request& request) noexcept;
  void set_parameters(Request& request, SimTime now) noexcept;

  /// Calls `visit(entry, value)` for each setting of a request, and returns whether its data have
  /// the right size. An unknown id has a null entry. It comes last, as its value's size is unknown.
  template <class Visit>
  bool for_each_setting(const Request& request, Visit visit) const noexcept;

  Simulation& simulation_;
  std::string_view owner_;
  Catalogue catalogue_;
  Outbox outbox_;
  Housekeeping housekeeping_{catalogue_, outbox_};
  mil1553::FixedQueue<pus::Packet> inbox_{inbox_capacity};
  std::array<bool, event_kinds.size()> is_event_disabled_{};
};

}  // namespace orrery::obc
