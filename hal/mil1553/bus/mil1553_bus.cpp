#include "orrery/bus/mil1553_bus.hpp"

#include <fmt/core.h>

#include "orrery/bus/controller_window.hpp"
#include "orrery/bus/message_stream.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {

Mil1553Bus::Mil1553Bus(mil1553::BusPlan plan, mil1553::BusBench bench)
    : Bus(plan.id), plan_(std::move(plan)), bench_(std::move(bench)) {
  plan_.terminals &= ~(1U << mil1553::broadcast_address);
  auto stream = std::make_unique<MessageStream>(*this);
  stream_ = stream.get();
  add_observer(std::move(stream));
}

Mil1553Bus::Mil1553Bus(std::string id, unsigned rt_count,
                       std::vector<mil1553::ParameterMapping> mappings)
    : Mil1553Bus(mil1553::BusPlan{std::move(id), mil1553::first_terminals(rt_count),
                                  std::move(mappings)}) {}

Mil1553Bus::~Mil1553Bus() = default;

Result<Mil1553Bus*> Mil1553Bus::find(const Simulation& simulation, std::string_view id) {
  if (simulation.timeline.is_in_worker()) {
    return failure(
        "a model in a worker cannot use a bus itself; take its worker key away, or "
        "give its ports mappings");
  }
  Suggestion suggestion(id);
  for (auto* bus : simulation.buses) {
    if (auto* found = dynamic_cast<Mil1553Bus*>(bus); found != nullptr && bus->model_id() == id) {
      return found;
    }
    suggestion.consider(bus->model_id());
  }
  return failure("there is no 1553 bus " + quoted(id) + suggestion.hint());
}

void Mil1553Bus::join(Simulation& simulation) {
  if (std::exchange(simulation_, &simulation) != nullptr) {
    return;
  }
  Bus::join(simulation);
  values_.emplace(plan_.id, layout_, simulation);
  health_.emplace(simulation);
  card_.emplace(plan_, std::move(bench_), simulation, [this](const mil1553::Message& message) {
    is_showing_arming_ = true;
    show(message);
    is_showing_arming_ = false;
  });
  next_tick_ = simulation.settings.start_time;
}

void Mil1553Bus::add_observer(std::unique_ptr<BusObserver> observer) {
  observers_.push_back(std::move(observer));
}

void Mil1553Bus::listen(Listener listener) {
  listeners_.push_back({std::nullopt, std::move(listener)});
}

Attempt<> Mil1553Bus::listen(unsigned address, Listener listener) {
  return check_is_terminal(address).map([&] {
    listeners_.push_back({address, std::move(listener)});
  });
}

Result<> Mil1553Bus::attach(Simulation& simulation) {
  join(simulation);
  simulation.faults.add_site(*this);
  if (card_->is_real()) {
    simulation.bench.add(*card_);
  }
  if (const auto declared =
          health_->declare(plan_).and_then([&] { return stream_->join(simulation); });
      !declared) {
    flaws_.push_back({"id", declared.error().message});
  }
  bind_mappings();
  if (plan_.controller == mil1553::Controller::schedule) {
    frames_.build(plan_, layout_, simulation.settings.dt, flaws_);
  }
  if (const auto attached = attach_emulator(); !attached) {
    flaws_.push_back({window_ ? "registers" : "controller", attached.error().message});
  }
  return flaws_.empty() ? publish_services() : failure(plan_.id + ": " + flaws_.front().message);
}

void Mil1553Bus::bind_mappings() {
  for (std::size_t index = 0; index < plan_.mappings.size(); ++index) {
    const auto& mapping = plan_.mappings[index];
    const auto bound =
        layout_.add(mapping, index, plan_.terminals).and_then([&](const auto& place) {
          return values_->bind(mapping, place, real_terminals());
        });
    if (!bound) {
      flaws_.push_back(
          {bound.error().key, bound.error().message, mil1553::Flaw::Part::mapping, index});
    }
  }
  for (const auto& message : layout_.messages()) {
    if (message.is_transmit && mil1553::holds(card_->simulated_terminals(), message.rt)) {
      buffers_.push_back({message.index, {}});
    }
  }
}

Result<> Mil1553Bus::attach_emulator() {
  if (plan_.controller != mil1553::Controller::emulator) {
    return {};
  }
  if (simulation_->emulators.empty()) {
    return failure("the controller is the emulator, and the scenario has none");
  }
  const auto emulator = find_emulator(*simulation_, plan_.emulator);
  if (!emulator) {
    return failure(emulator.error().message + " in this bus's key emulator");
  }
  plan_.emulator = (*emulator)->id();
  window_ = std::make_unique<mil1553::ControllerWindow>(*this, **emulator);
  return (*emulator)->serve(plan_.registers, mil1553::ControllerWindow::size, *window_);
}

Result<> Mil1553Bus::publish_services() {
  const auto publish = [this](std::string_view name, void (*function)(void*)) {
    return simulation_->services.publish(fmt::format("{}.{}", plan_.id, name), function, this);
  };
  const auto repeat = [this](Duration period) {
    return [=, this](ServiceId service) {
      const auto event = simulation_->timeline.schedule(service, period, Duration::zero());
      return event ? Result<>() : failure(std::string(event.error()));
    };
  };
  const auto deliver = [](void* bus) { static_cast<Mil1553Bus*>(bus)->deliver(); };
  const auto refresh = [](void* bus) { static_cast<Mil1553Bus*>(bus)->after_tick(); };
  const auto frame = [](void* bus) { static_cast<Mil1553Bus*>(bus)->send_frame(); };
  return publish("deliver", deliver)
      .map([this](ServiceId service) { deliver_service_ = service; })
      .and_then(
          [&] { return publish("refresh", refresh).and_then(repeat(simulation_->settings.dt)); })
      .and_then([&] {
        return frames_.empty() || !card_->is_controller()
                   ? Result<>()
                   : publish("frame", frame).and_then(repeat(frames_.minor()));
      });
}

Result<> Mil1553Bus::initialise(SimTime /*start_time*/) {
  if (std::ranges::any_of(simulation_->buses, &Bus::has_shadows)) {
    shadowed_ = real_terminals();
  }
  values_->seal();
  values_->adopt_initial_values();
  Result<> ready;
  if (!card_->is_real()) {
    ready = card_->open().and_then([&] { return card_->arm(); });
  } else if (simulation_->environment().is_recorded()) {
    ready = card_->open();  // Otherwise the bench opens and arms a real card.
  }
  while (ready && opened_observers_ < observers_.size()) {
    ready = observers_[opened_observers_]->open().map([this] { ++opened_observers_; });
  }
  if (!ready) {
    close_observers();
  }
  return ready;
}

void Mil1553Bus::teardown() {
  if (plan_.controller == mil1553::Controller::model && !has_sent_mapped_) {
    values_->drop_commands();
  }
  if (card_->is_open()) {
    catch_up();
    while (const auto* message = card_->leftover_message()) {
      take(*message);
    }
    health_->publish(now());
  }
  if (const auto closed = close_observers(); !closed) {
    throw Interruption(closed.error().message, closed.error().blame);
  }
}

Result<> Mil1553Bus::close_observers() {
  Result<> outcome;
  while (opened_observers_ > 0) {
    auto closed = observers_[--opened_observers_]->close();
    if (outcome) {
      outcome = std::move(closed);
    }
  }
  return outcome;
}

void Mil1553Bus::transfer(StateArchive& archive) {
  archive(buffers_, are_buffers_stale_, has_sent_mapped_, next_tick_, played_until_, frame_ends_,
          delivery_, delivery_time_);
  health_->transfer(archive);
  card_->transfer(archive);
  for (const auto& observer : observers_) {
    observer->transfer(archive);
  }
  if (window_) {
    window_->transfer(archive);
  }
}

Attempt<std::uint32_t> Mil1553Bus::state_version() const noexcept {
  if (is_real()) {
    return refusal("its card is real, and keeps its own state");
  }
  return 1;
}

bool Mil1553Bus::has_target(std::string_view target) const {
  return mil1553::is_fault_target(plan_.id, target);
}

std::vector<std::string> Mil1553Bus::targets() const {
  return mil1553::fault_targets(plan_);
}

Result<FaultEffect> Mil1553Bus::resolve(const FaultRequest& request) const {
  return mil1553::resolve_fault(request, plan_, plan_.terminals & ~card_->simulated_terminals())
      .and_then([this](const FaultEffect& effect) {
        return card_->check_fault(effect).map([&] { return effect; });
      });
}

}  // namespace orrery
