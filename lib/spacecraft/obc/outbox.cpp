#include "orrery/obc/outbox.hpp"

#include <fmt/core.h>

namespace orrery::obc {
namespace {

constexpr WarningKind outbox_full{
    "packet_dropped", [](std::string_view obc, const Evidence& /*unused*/) {
      return fmt::format("{} dropped telemetry: {} packets were waiting for the TTC's next step",
                         obc, Outbox::capacity);
    }};

}  // namespace

Report* Outbox::begin(pus::MessageType type, std::uint16_t destination) noexcept {
  // A packet that is dropped still takes its numbers, so the ground sees the gap.
  const auto now = simulation_.timeline.now();
  const pus::TelemetryHeader header{
      apid_,       sequence_++,
      type,        counts_[pus::report_index(type)]++,
      destination, pus::DayTime::from_epoch_time(simulation_.settings.calendar.epoch_time(now))};
  if (!is_open_) {
    return nullptr;
  }
  if (queue_.room() == 0) {
    simulation_.notices.warn(outbox_full, owner_);
    return nullptr;
  }
  return &(queue_.append() = {now, pus::begin_packet(header), {}});
}

void Outbox::transfer(StateArchive& archive) {
  archive(sequence_, counts_);
  queue_.transfer(archive);
}

}  // namespace orrery::obc
