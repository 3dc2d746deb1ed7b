#pragma once

#include "orrery/obc/obc_settings.hpp"
#include "orrery/obc/request.hpp"

namespace orrery::obc {

/// PUS service 3: structures of parameters, and their reports.
class Housekeeping {
 public:
  static constexpr std::size_t max_structures = 16;

  struct Structure {
    std::uint16_t id = 0;
    std::uint16_t apid = 0;  ///< Of its reports.
    Duration every{};
    IdList parameters{};
    SimTime due = never;  ///< Never, while it is disabled.
  };

  Housekeeping(const Catalogue& catalogue, Outbox& outbox)
      : catalogue_(catalogue), outbox_(outbox) {}

  /// For loading only. It is enabled, and first due at `start`.
  Result<> define(const HousekeepingSettings& settings, SimTime start);

  /// On the scheduler thread, or while loading.
  [[nodiscard]] std::span<const Structure> structures() const noexcept {
    return std::span(structures_).first(size_);
  }

  void report_due(SimTime now) noexcept;

  /// A request of this service.
  void serve(Request& request, SimTime now) noexcept;

  void transfer(StateArchive& archive) { archive(structures_, size_); }
  void restore_version_1(StateArchive& archive);

 private:
  [[nodiscard]] pus::Verdict<Structure> read_structure(const Request& request) const noexcept;
  /// One instruction of a request that lists structures.
  void instruct(Request& request, pus::FieldReader& fields, SimTime now) noexcept;
  /// Its index, or size_.
  [[nodiscard]] std::size_t find(std::uint16_t id) const noexcept;
  void report(const Structure& structure, std::uint16_t destination) noexcept;

  const Catalogue& catalogue_;
  Outbox& outbox_;
  std::array<Structure, max_structures> structures_{};
  std::size_t size_ = 0;
};

}  // namespace orrery::obc
