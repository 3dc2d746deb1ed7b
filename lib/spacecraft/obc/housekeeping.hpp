#pragma once

#include "orrery/obc/obc_settings.hpp"
#include "orrery/obc/outbox.hpp"

namespace orrery::obc {

/// PUS service 3: structures of parameters, and their reports.
class Housekeeping {
 public:
  static constexpr std::size_t max_structures = 16;

  Housekeeping(const Catalogue& catalogue, Outbox& outbox)
      : catalogue_(catalogue), outbox_(outbox) {}

  /// For loading only. It is enabled, and first due at `start`.
  Result<> define(const HousekeepingSettings& settings, SimTime start);

  void report_due(SimTime now) noexcept;

  /// Whether a request of this service can be carried out in full.
  [[nodiscard]] pus::Verdict<> check(pus::MessageType type, pus::Bytes data) const noexcept;

  /// It has passed check().
  void execute(const pus::Message<pus::TelecommandHeader>& request, SimTime now) noexcept;

  void transfer(StateArchive& archive) { archive(structures_, size_); }

 private:
  struct Structure {
    std::uint16_t id = 0;
    Duration every{};
    IdList parameters{};
    SimTime due = never;  ///< Never, while it is disabled.
  };

  [[nodiscard]] pus::Verdict<Structure> read_structure(pus::Bytes data) const noexcept;
  /// Its index, or size_.
  [[nodiscard]] std::size_t find(std::uint16_t id) const noexcept;
  void report(const Structure& structure, std::uint16_t destination) noexcept;

  const Catalogue& catalogue_;
  Outbox& outbox_;
  std::array<Structure, max_structures> structures_{};
  std::size_t size_ = 0;
};

}  // namespace orrery::obc
