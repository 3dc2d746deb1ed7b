#include "orrery/obc/ttc_equipment.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/obc/find_service.hpp"

namespace orrery {
namespace {

static_assert(Uplink::capacity == pus::Packet::capacity);

constexpr WarningKind telecommand_lost{
    "packet_dropped", [](std::string_view ttc, const Evidence& evidence) {
      return fmt::format("{} dropped a telecommand: {}", ttc, evidence.words[0]);
    }};

}  // namespace

Result<TtcEquipment*> TtcEquipment::find(const Simulation& simulation) {
  const auto service = obc::find_service(simulation.services, clear_counters);
  if (!service) {
    return failure("the scenario has no TTC; packets need equipment of the models obc and ttc");
  }
  return static_cast<TtcEquipment*>(simulation.services[*service].context);
}

Result<> TtcEquipment::configure(Simulation& simulation, Ports& ports) {
  if (simulation.timeline.is_in_worker()) {
    return failure("a TTC runs in the master's process; take its worker key away");
  }
  if (const auto other = find(simulation)) {
    return failure("a run has one TTC, and that is " + (*other)->model_id());
  }
  auto* computer = ObcEquipment::find(simulation);
  if (computer == nullptr) {
    return failure("a TTC needs an OBC; list one before it");
  }
  notices_ = &simulation.notices;
  services_ = &computer->services();
  services_->outbox().open();

  using Int = std::int64_t;
  const auto prefix = "ttc." + model_id() + '.';
  uplink_lock_ = ports.in<Int>(prefix + "uplink_lock");
  downlink_active_ = ports.in<Int>(prefix + "downlink_active", "", 1);
  has_lock_ = ports.out<Int>(prefix + "has_lock");
  tc_passed_ = ports.out<Int>(prefix + "tc_passed");
  tc_dropped_ = ports.out<Int>(prefix + "tc_dropped");
  tm_passed_ = ports.out<Int>(prefix + "tm_passed");
  tm_dropped_ = ports.out<Int>(prefix + "tm_dropped");
  return simulation.services.publish(model_id() + ".clear_counters", clear_counters, this, this)
      .and_then([&](ServiceId service) {
        service_ = service;
        sink_ = &stream_.emplace(model_id(), *services_);
        return stream_->join(simulation);
      });
}

Uplink TtcEquipment::uplink(pus::Bytes packet) const noexcept {
  Uplink input{service_, static_cast<std::uint32_t>(packet.size())};
  std::ranges::copy(packet, input.bytes.begin());
  return input;
}

std::string_view TtcEquipment::receive(pus::Bytes packet) noexcept {
  std::string_view loss;
  if (read(has_lock_) == 0) {
    loss = "the transponder has no lock";
  } else if (!services_->receive(packet)) {
    loss = "the OBC's queue is full";
  }
  count(loss.empty() ? tc_passed_ : tc_dropped_);
  if (!loss.empty()) {
    notices_->warn(telecommand_lost, model_id(), {.words = {loss}});
  }
  return loss;
}

void TtcEquipment::on_tick(const Tick& tick) {
  const bool has_lock = read(uplink_lock_) != 0;
  const bool transmits = has_lock && read(downlink_active_) != 0;
  write(has_lock_, has_lock ? 1 : 0);
  sink_->note_downlink(tick.t, transmits);
  services_->outbox().drain([&](const obc::Report& report) {
    count(transmits ? tm_passed_ : tm_dropped_);
    sink_->publish(report, !transmits);
    if (transmits) {
      downlink_.publish(report);
    }
  });
}

void TtcEquipment::clear_counters(void* receiver) noexcept {
  auto& ttc = *static_cast<TtcEquipment*>(receiver);
  for (const auto counter : {ttc.tc_passed_, ttc.tc_dropped_, ttc.tm_passed_, ttc.tm_dropped_}) {
    ttc.write(counter, 0);
  }
}

}  // namespace orrery
