#pragma once

#include "orrery/obc/events.hpp"
#include "orrery/obc/housekeeping.hpp"

namespace orrery::obc {

/// The OBC's application process: PUS services 1, 3, 5, 17 and 20.
///
/// A request is checked in full before any of it is carried out, so one that fails changes nothing.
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
      : simulation_(simulation), owner_(owner), apid_(apid), outbox_(simulation, owner, apid) {}

  /// Once all equipment is there.
  Result<> bind(const std::vector<HousekeepingSettings>& structures);

  /// Keeps a telecommand for the next step. False if there is no room.
  bool receive(pus::Bytes packet) noexcept;

  /// Answers the telecommands that are waiting, and sends the housekeeping that is due.
  Tally step(SimTime now) noexcept;

  void raise(Event event, std::uint16_t detail = 0) noexcept;

  [[nodiscard]] std::uint16_t apid() const noexcept { return apid_; }
  [[nodiscard]] const Catalogue& catalogue() const noexcept { return catalogue_; }
  [[nodiscard]] Outbox& outbox() noexcept { return outbox_; }

  void transfer(StateArchive& archive);

 private:
  using Request = pus::Message<pus::TelecommandHeader>;

  bool serve(pus::Bytes packet, SimTime now) noexcept;
  [[nodiscard]] pus::Verdict<> accept(const pus::TelecommandHeader& header) const noexcept;
  [[nodiscard]] pus::Verdict<> check(const Request& request) const noexcept;
  pus::Verdict<> execute(const Request& request, SimTime now) noexcept;
  void report_parameters(const Request& request) noexcept;

  /// Calls `visit(command)` for each setting of a request, up to the first that fails.
  template <class Visit>
  pus::Verdict<> for_each_setting(pus::Bytes data, Visit visit) const noexcept;

  Simulation& simulation_;
  std::string_view owner_;
  std::uint16_t apid_;
  Catalogue catalogue_;
  Outbox outbox_;
  Housekeeping housekeeping_{catalogue_, outbox_};
  mil1553::FixedQueue<pus::Packet> inbox_{inbox_capacity};
  std::array<bool, event_kinds.size()> is_event_disabled_{};
};

}  // namespace orrery::obc
