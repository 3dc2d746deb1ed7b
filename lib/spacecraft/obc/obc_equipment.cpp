#include "orrery/obc/obc_equipment.hpp"

#include <numbers>

#include <fmt/core.h>

#include "orrery/models/settings_check.hpp"
#include "orrery/obc/find_service.hpp"

namespace orrery {
namespace {

using obc::Event;
using obc::Mode;

constexpr double degrees_in_radian = 180 / std::numbers::pi;

constexpr WarningKind unknown_mode{
    "bad_input", [](std::string_view obc, const Evidence& evidence) {
      return fmt::format("{} has no mode {}; they are 0 safe, 1 detumble, 2 pointing and 3 idle",
                         obc, evidence.numbers[0]);
    }};

template <std::size_t N>
std::array<double, N> read_all(const Equipment& model, const std::array<InPort<double>, N>& ports) {
  std::array<double, N> values{};
  for (std::size_t index = 0; index < N; ++index) {
    values[index] = model.read(ports[index]);
  }
  return values;
}

}  // namespace

ObcEquipment::ObcEquipment(std::string id, obc::Settings settings)
    : Equipment(std::move(id)),
      settings_(std::move(settings)),
      control_(settings_.gains, settings_.wheels) {}

ObcEquipment* ObcEquipment::find(const Simulation& simulation) noexcept {
  const auto service = obc::find_service(simulation.services, restart_service);
  return service ? static_cast<ObcEquipment*>(simulation.services[*service].context) : nullptr;
}

void ObcEquipment::declare_routes(Routes& routes) const {
  // Only a TC(20,3) does. Its service and subtype follow the primary header and the flags.
  const auto reaches_units = [](std::span<const std::uint8_t> packet) {
    return packet.size() > 8 &&
           pus::message_type(packet[7], packet[8]) == pus::MessageType::set_parameters;
  };
  routes.computer = {model_id(), settings_.bus.value_or(""), "", reaches_units};
}

Result<> ObcEquipment::configure(Simulation& simulation, Ports& ports) {
  if (simulation.timeline.is_in_worker()) {
    return failure("an OBC runs in the master's process; take its worker key away");
  }
  if (const auto* other = find(simulation)) {
    return failure("a run has one OBC, and that is " + other->model_id());
  }
  auto checked = SettingsCheck::of(settings_.gains);
  for (const auto& wheel : settings_.wheels) {
    checked = checked.and_then([&] { return SettingsCheck::of(wheel); });
  }
  if (!checked) {
    return checked;
  }
  simulation_ = &simulation;
  services_.emplace(simulation, model_id(), settings_.apid);
  declare(ports);
  return simulation.services.publish(model_id() + ".restart", restart_service, this)
      .map([](ServiceId /*id*/) {});
}

std::string ObcEquipment::port_name(std::string_view name) const {
  return fmt::format("dhs.{}.{}", model_id(), name);
}

void ObcEquipment::declare(Ports& ports) {
  using Int = std::int64_t;
  const auto component = [this](std::string_view name, char axis) {
    return port_name(name) + '_' + axis;
  };
  const auto add_mode = [&](std::string_view name, PortDirection direction, Int initial) {
    PortDefinition port{port_name(name), direction, ValueType::integer};
    for (Int number = 0; const auto label : obc::mode_names) {
      std::ignore = port.labels.add(number++, std::string(label));
    }
    return ports.add(std::move(port), initial);
  };
  mode_command_.port = {add_mode("mode_cmd", PortDirection::in, mode_command_.last)};
  kick_.port = ports.in<Int>(port_name("watchdog_kick"));
  is_attitude_valid_ = ports.in<Int>(port_name("attitude_validity"));
  for (std::size_t index = 0; const char axis : {'x', 'y', 'z'}) {
    field_[index] = ports.in(component("field", axis), "T");
    rate_[index] = ports.in(component("rate", axis), "rad/s");
    dipole_[index++] = ports.out(component("dipole", axis), "Am2");
  }
  for (std::size_t index = 0; const char axis : {'w', 'x', 'y', 'z'}) {
    attitude_[index] = ports.in(component("attitude", axis));
    target_[index++] = ports.in(component("target", axis), "", axis == 'w' ? 1 : 0);
  }
  mode_ = {add_mode("mode", PortDirection::out, static_cast<Int>(settings_.mode))};
  body_rate_ = ports.out(port_name("body_rate"), "deg/s");
  pointing_error_ = ports.out(port_name("pointing_error"), "deg", 180);
  silent_wheels_ = ports.out<Int>(port_name("silent_wheels"));
  restarts_ = ports.out<Int>(port_name("restarts"));
  executed_ = ports.out<Int>(port_name("tc_executed"));
  rejected_ = ports.out<Int>(port_name("tc_rejected"));
}

Result<> ObcEquipment::bind() {
  if (!bound_) {
    bound_ = bus_.bind(*simulation_, settings_).and_then([this] {
      return services_->bind(settings_.housekeeping);
    });
  }
  return *bound_;
}

Result<> ObcEquipment::power_on(SimTime start_time) {
  const auto& commands = simulation_->commands;
  mode_command_.input = commands.inputs(*commands.find(port_name("mode_cmd"))).front();
  kick_.input = commands.inputs(*commands.find(port_name("watchdog_kick"))).front();
  last_kick_ = start_time;
  return bind();
}

void ObcEquipment::on_tick(const Tick& tick) {
  serve_packets(tick.t);
  watch_wheels(tick);
  if (has_fired(mode_command_)) {
    obey(mode_command_.last);
  }
  watch_dog(tick.t);
  control(tick);
  bus_.exchange();
}

bool ObcEquipment::has_fired(Trigger& trigger) noexcept {
  const auto value = read(trigger.port);
  return std::exchange(trigger.last, value) != value ||
         simulation_->commands.pending()[index_of(trigger.input)] != 0;
}

void ObcEquipment::serve_packets(SimTime now) noexcept {
  const auto [executed, rejected] = services_->step(now);
  write(executed_, read(executed_) + executed);
  write(rejected_, read(rejected_) + rejected);
  if (executed > 0) {
    last_kick_ = now;
  }
}

void ObcEquipment::watch_wheels(const Tick& tick) noexcept {
  for (std::int64_t bit = 1; const auto& wheel : bus_.wheels()) {
    // What it sees is a step old at best.
    const bool is_silent = tick.t - bus_.last_heard(wheel) - tick.dt >= settings_.wheel_timeout;
    if (is_silent != ((read(silent_wheels_) & bit) != 0)) {
      write(silent_wheels_, read(silent_wheels_) ^ bit);
      raise(is_silent ? Event::wheel_silent : Event::wheel_recovered, wheel.terminal, wheel.id);
      if (is_silent) {
        enter(Mode::safe);
      }
    }
    bit *= 2;
  }
}

void ObcEquipment::watch_dog(SimTime now) noexcept {
  if (has_fired(kick_)) {
    last_kick_ = now;
  }
  if (settings_.watchdog && now - last_kick_ >= *settings_.watchdog) {
    raise(Event::watchdog_expired);
    restart();
  }
}

void ObcEquipment::obey(std::int64_t commanded) noexcept {
  if (commanded < 0 || commanded >= std::ssize(obc::mode_names)) {
    simulation_->notices.warn(unknown_mode, model_id(),
                              {.numbers = {static_cast<double>(commanded)}});
    return;
  }
  const auto wanted = static_cast<Mode>(commanded);
  if (has_silent_wheel() && (wanted == Mode::detumble || wanted == Mode::pointing)) {
    raise(Event::mode_refused, static_cast<unsigned>(wanted), obc::mode_names[index_of(wanted)]);
  } else {
    enter(wanted);
  }
}

void ObcEquipment::control(const Tick& tick) noexcept {
  const auto attitude =
      read(is_attitude_valid_) == 1 ? std::optional(read_all(*this, attitude_)) : std::nullopt;
  control_.sense({read_all(*this, field_), read_all(*this, rate_), attitude}, tick.dt_seconds);
  const auto rate = control_.rate();
  // Exactly zero is a gyroscope that has not been read yet, or has no power.
  if (mode() == Mode::detumble && rate > 0 && rate < settings_.gains.detumbled_rate) {
    enter(Mode::pointing);
  }

  const auto target = read_all(*this, target_);
  Vector3 dipole{};
  if (mode() == Mode::pointing) {
    const auto demand = control_.point(target, bus_.speeds(), tick.dt_seconds);
    bus_.set_torques(demand.torques, tick.t);
    dipole = demand.dipole;
  } else if (mode() != Mode::idle) {
    dipole = control_.damping_dipole();
  }
  for (std::size_t axis = 0; axis < dipole.size(); ++axis) {
    write(dipole_[axis], dipole[axis]);
  }
  write(body_rate_, rate * degrees_in_radian);
  write(pointing_error_, control_.angle_to(target) * degrees_in_radian);
}

void ObcEquipment::enter(Mode next) noexcept {
  if (next == mode()) {
    return;
  }
  // Once only: outside pointing, the ground may drive the wheels.
  if (mode() == Mode::pointing || next == Mode::safe) {
    bus_.set_torques({}, simulation_->timeline.now());
  }
  control_.begin_pointing();
  write(mode_, static_cast<std::int64_t>(next));
  raise(Event::mode_changed, static_cast<unsigned>(next), obc::mode_names[index_of(next)]);
}

void ObcEquipment::restart_service(void* obc) noexcept {
  static_cast<ObcEquipment*>(obc)->restart();
}

void ObcEquipment::restart() noexcept {
  last_kick_ = simulation_->timeline.now();
  control_.forget();
  write(restarts_, read(restarts_) + 1);
  raise(Event::restarted);
  enter(Mode::safe);
}

void ObcEquipment::raise(Event event, unsigned detail, std::string_view words) noexcept {
  services_->raise(event, static_cast<std::uint16_t>(detail));
  FixedText text(obc::event_kinds[index_of(event)].name);
  simulation_->notices.say(model_id(), text.append(words.empty() ? "" : ": ").append(words).view());
}

void ObcEquipment::transfer_control(StateArchive& archive) {
  archive(last_kick_, mode_command_.last, kick_.last);
  control_.transfer(archive);
}

void ObcEquipment::transfer(StateArchive& archive) {
  transfer_control(archive);
  services_->transfer(archive);
}

void ObcEquipment::restore_earlier(std::uint32_t /*version*/, StateArchive& archive) {
  transfer_control(archive);
  services_->restore_version_1(archive);
}

}  // namespace orrery
