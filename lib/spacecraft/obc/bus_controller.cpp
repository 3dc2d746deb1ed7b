#include "orrery/obc/bus_controller.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::obc {
namespace {

constexpr WarningKind transfer_refused{
    "card_refused", [](std::string_view bus, const Evidence& evidence) {
      return fmt::format("{} did not take a transfer of the OBC: {}", bus, evidence.words[0]);
    }};

}  // namespace

Result<> BusController::bind(Simulation& simulation, const Settings& settings) {
  simulation_ = &simulation;
  if (!settings.bus) {
    return settings.wheels.empty() ? Result<>() : failure("wheels are reached over a bus; name it");
  }
  if (settings.wheels.size() > max_wheels) {
    return failure(fmt::format("an OBC has at most {} wheels", max_wheels));
  }
  const auto bus = Mil1553Bus::find(simulation, *settings.bus);
  if (!bus) {
    return failure(bus.error());
  }
  bus_ = *bus;
  for (const auto& wheel : settings.wheels) {
    if (std::ranges::count(wheels_, wheel.id, &Wheel::id) > 0) {
      return failure("the wheel " + quoted(wheel.id) + " is listed twice");
    }
    const auto found = find_wheel(wheel.id);
    if (!found) {
      return failure(found.error());
    }
    wheels_.push_back(*found);
  }
  if (bus_->plan().controller == mil1553::Controller::model) {
    plan_transfers();
  }
  return {};
}

Result<BusController::Wheel> BusController::find_wheel(const std::string& id) const {
  const auto& plan = bus_->plan();
  const auto torque = "aocs." + id + ".torque_cmd";
  const auto speed = "aocs." + id + ".speed";
  for (const auto& mapping : plan.mappings) {
    const auto prefix = fmt::format("{}.rt{}.", plan.id, mapping.rt);
    const auto relay = simulation_->commands.find(prefix + torque);
    const auto copy = simulation_->parameters.find(prefix + speed);
    if (relay && copy) {
      return Wheel{id, mapping.rt, simulation_->commands.inputs(*relay).front(), *copy,
                   *simulation_->parameters.find(speed)};
    }
  }
  return failure(fmt::format(
      "the wheel {} is not on {}; map {} as BC_to_RT and {} as RT_to_BC, at one terminal",
      quoted(id), plan.id, quoted(torque), quoted(speed)));
}

void BusController::plan_transfers() {
  const auto& plan = bus_->plan();
  mil1553::MessageLayout layout;
  for (std::size_t index = 0; index < plan.mappings.size(); ++index) {
    layout.add(plan.mappings[index], index, plan.terminals);
  }
  const auto command = [](const mil1553::MappedMessage& message, unsigned words) {
    return mil1553::CommandWord::make(message.rt, message.is_transmit, message.sa, words);
  };
  for (const auto& message : layout.messages()) {
    mil1553::Transfer transfer{.line = plan.line, .retries = plan.retries};
    if (const auto* source = message.source) {
      transfer.command = command(message, source->size);
      transfer.transmit_command = command(*source, source->size);
    } else if (message.is_controllers) {
      transfer.command = command(message, message.size);
    } else {
      continue;
    }
    transfers_.push_back(transfer);
  }
  // The commands go first. By the time the terminals are asked, they hold this tick's values.
  std::stable_partition(transfers_.begin(), transfers_.end(),
                        [](const mil1553::Transfer& transfer) {
                          return !transfer.command.is_transmit() && !transfer.transmit_command;
                        });
}

SimTime BusController::last_heard(const Wheel& wheel) const noexcept {
  // A real wheel would tag its samples. The time of the port stands in for that.
  const auto stamps = simulation_->parameters.slots().stamps();
  return std::max(simulation_->settings.start_time,
                  std::min(stamps[index_of(wheel.speed)], stamps[index_of(wheel.source)]));
}

PerWheel BusController::speeds() const noexcept {
  PerWheel speeds{};
  std::ranges::transform(wheels_, speeds.begin(), [this](const Wheel& wheel) {
    return number_of(simulation_->parameters.read(wheel.speed).value).value_or(0);
  });
  return speeds;
}

void BusController::set_torques(const PerWheel& torques, SimTime now) noexcept {
  for (std::size_t index = 0; index < wheels_.size(); ++index) {
    simulation_->commands.carry(wheels_[index].torque, torques[index], now);
  }
}

void BusController::exchange() noexcept {
  for (const auto& transfer : transfers_) {
    const bool has_data = !transfer.command.is_transmit() && !transfer.transmit_command;
    if (const auto sent = has_data ? bus_->send_mapped(transfer) : bus_->send(transfer); !sent) {
      simulation_->notices.warn(transfer_refused, bus_->model_id(), {.words = {sent.error()}});
    }
  }
}

}  // namespace orrery::obc
