#include "orrery/obc/outbox.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace orrery::obc {
namespace {

constexpr WarningKind outbox_full{
    "packet_dropped", [](std::string_view obc, const Evidence& /*unused*/) {
      return fmt::format("{} dropped telemetry: {} packets were waiting for the TTC's next step",
                         obc, Outbox::capacity);
    }};

constexpr WarningKind counters_forgotten{
    "counter_restarted", [](std::string_view obc, const Evidence& evidence) {
      return fmt::format(
          "{} keeps message type counters for {} pairs of an APID and a destination, and has "
          "forgotten those of destination {}; send from fewer source ids",
          obc, Outbox::max_addresses, evidence.integers[0]);
    }};

constexpr WarningKind date_wrapped{
    "date_wrapped", [](std::string_view obc, const Evidence& /*unused*/) {
      return fmt::format(
          "the time in {}'s telemetry is wrong, as it holds only dates from 6 January 1980 to "
          "February 2116; change simulation.epoch",
          obc);
    }};

}  // namespace

Report* Outbox::begin(pus::MessageType type, const Address& address) noexcept {
  // A packet that is dropped still takes its numbers, so the ground sees the gap.
  const auto now = simulation_.timeline.now();
  const auto date = simulation_.settings.calendar.epoch_time(now);
  const pus::TelemetryHeader header{.apid = address.apid,
                                    .sequence = sequences_[address.apid]++,
                                    .type = type,
                                    .count = counters_of(address).counts[pus::report_index(type)]++,
                                    .destination = address.destination,
                                    .time = pus::CucTime::from_epoch_time(date)};
  if (!is_open_) {
    return nullptr;
  }
  if (queue_.room() == 0) {
    warn(outbox_full);
    return nullptr;
  }
  if (!pus::CucTime::holds(date)) {
    warn(date_wrapped);
  }
  return &(queue_.append() = {now, pus::begin_packet(header), {}});
}

Outbox::Counters& Outbox::counters_of(const Address& address) noexcept {
  const auto used = std::span(counters_).first(addresses_);
  auto index =
      static_cast<std::size_t>(std::ranges::find(used, address, &Counters::address) - used.begin());
  if (index == max_addresses) {
    warn(counters_forgotten, {.integers = {counters_.back().address.destination}});
    counters_[--index] = {address, {}};
  } else if (index == addresses_) {
    counters_[addresses_++] = {address, {}};
  }
  std::rotate(counters_.begin(), counters_.begin() + index, counters_.begin() + index + 1);
  return counters_.front();
}

void Outbox::transfer(StateArchive& archive) {
  archive(sequences_, counters_, addresses_);
  queue_.transfer(archive);
}

/// It had one set of counters, and its packets had the time in another code of the same size.
void Outbox::restore_version_1(StateArchive& archive, std::uint16_t apid) {
  constexpr std::size_t time_begins = 13;
  constexpr std::size_t time_ends = 20;
  constexpr std::size_t crc_size = 2;
  archive(sequences_[apid], counters_of({apid, 0}).counts);
  queue_.transfer(archive);
  for (std::size_t index = 0; index < queue_.size(); ++index) {
    auto& report = queue_[index];
    const auto old = std::exchange(report.packet, {});
    const auto bytes = old.bytes();
    const auto time =
        pus::CucTime::from_epoch_time(simulation_.settings.calendar.epoch_time(report.time));
    report.packet.put(bytes.first(time_begins))
        .put(time.preamble)
        .put(time.seconds)
        .put(time.fraction)
        .put(bytes.first(bytes.size() - crc_size).subspan(time_ends));
    pus::finish(report.packet);
  }
}

}  // namespace orrery::obc
