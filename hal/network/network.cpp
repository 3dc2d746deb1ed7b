// How a Network is loaded. network_traffic.cpp is what happens while it runs.

#include "orrery/network/network.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

constexpr std::string_view client_name = "client";

}  // namespace

Network::Network(BusKeys& keys, Kind kind)
    : Bus(keys.id),
      simulation_(keys.assembly.master.simulation()),
      kind_(std::move(kind)),
      stream_(model_id(), kind_.codec, ends_),
      faults_(model_id(), ends_, kind_.own_faults),
      signals_(*this, simulation_),
      next_tick_(simulation_.settings.start_time) {
  // A client's ends have the ids of their sides.
  for (const auto side : {Side::host, Side::unit}) {
    ends_.push_back({std::string(client_name), kind_.has_sides ? side : Side::either});
  }
}

Result<Network*> Network::find(const Simulation& simulation, std::string_view id) {
  if (simulation.timeline.is_in_worker()) {
    return failure("a model in a worker cannot use a bus itself; take its worker key away");
  }
  Suggestion suggestion(id);
  for (auto* bus : simulation.buses) {
    if (auto* found = dynamic_cast<Network*>(bus); found != nullptr && bus->model_id() == id) {
      return found;
    }
    suggestion.consider(bus->model_id());
  }
  return failure("there is no serial, CAN, SpaceWire or datagram bus " + quoted(id) +
                 (suggestion.best() != id ? suggestion.hint() : ""));
}

Result<EndId> Network::add_end(End end) {
  if (ends_.size() == max_ends) {
    return failure(fmt::format("a bus has at most {} ends", max_ends));
  }
  if (end.name == far_end_name || find_end(end.name)) {
    return failure(fmt::format("{} has an end called {} already", model_id(), quoted(end.name)));
  }
  end.side = kind_.has_sides ? end.side : Side::either;
  ends_.push_back(std::move(end));
  return static_cast<EndId>(ends_.size() - 1);
}

std::optional<EndId> Network::find_end(std::string_view name) const {
  const auto found = std::ranges::find(ends_, name, &End::name);
  return found != ends_.end() ? std::optional(static_cast<EndId>(found - ends_.begin()))
                              : std::nullopt;
}

Result<EndId> Network::share_end(const std::string& name, Side side, End::Receive hear) {
  const auto found = find_end(name);
  const bool can_share =
      found && (end(*found).is_model || (side == Side::host && end(*found).side == side));
  return (can_share ? *found : add_end({name})).map([&](EndId id) {
    auto& end = end_to_change(id);
    end.side = kind_.has_sides ? side : Side::either;
    end.is_real_by_default = side == Side::unit;
    end.receive = [hear = std::move(hear), own = std::move(end.receive)](const Frame& frame) {
      hear(frame);
      if (own) {
        own(frame);
      }
    };
    return id;
  });
}

void Network::read_bench(BusKeys& keys, std::shared_ptr<Connector> connector,
                         std::unique_ptr<Driver> driver) {
  using namespace std::chrono_literals;
  auto& bench = keys.bench;
  const auto timing = bench.optional("timing");
  const auto timeout = bench.optional("timeout").positive_time().value_or(1s);
  const auto poll = bench.optional("poll");
  const bool only_listens = bench.optional("listen_only").boolean().value_or(false);
  const bool waits = timing.choice(link_timing_names) == index_of(LinkTiming::wait);
  real_ends_ = bench.optional("real");
  poll_period_ = poll.positive_time().value_or(waits ? Duration::max() : 1ms);
  if (poll_period_ < 10us) {
    poll.reject("expected at least 10us");
  }
  if (!connector) {
    if (*real_ends_) {
      real_ends_->reject_unless_mistaken("this bus is virtual; say where its far end is, too");
    }
    return;
  }
  keeps_real_time_ = keys.assembly.master.live().tick_source().speed() == 1.0;
  if (!waits && !keeps_real_time_) {
    bench.node().reject(
        "a real far end keeps real time; set bench.tick to realtime or pps, at speed 1, or give "
        "this bus timing: wait");
  }
  wait_timeout_ = waits ? std::optional(timeout) : std::nullopt;
  keys.claim(connector->name(), "far end");
  keys.assembly.plans.restore_refusals.push_back(
      model_id() + " has a real far end, whose state cannot be put back");
  far_end_ =
      std::make_unique<FarEnd>(model_id(), std::move(connector), std::move(driver), simulation_,
                               waits ? LinkTiming::wait : LinkTiming::realtime, only_listens);
}

void Network::choose_real_ends() {
  std::vector<std::string_view> names;
  for (auto& end : std::span(ends_).subspan(side_names.size())) {
    names.emplace_back(end.name);
    end.is_real = end.is_real_by_default && !*real_ends_;
  }
  for (const auto& item : real_ends_->one_or_more()) {
    if (const auto chosen = item.choice(names)) {
      ends_[side_names.size() + *chosen].is_real = true;
    }
  }
  std::optional<Side> side;
  for (const auto& end : ends_) {
    if (end.is_real) {
      side = side.value_or(end.side) == end.side ? end.side : Side::either;
      far_end_->add_real_unit(model_id() + '.' + end.name);
    }
  }
  far_id_ = static_cast<EndId>(ends_.size());
  ends_.push_back({std::string(far_end_name), side.value_or(Side::either)});
}

std::string Network::real_name(EndId id) const {
  return end(id).is_real ? model_id() + '.' + end(id).name : "";
}

Result<> Network::attach(Simulation& simulation) {
  simulation.faults.add_site(*this);
  std::ranges::for_each(stations_, &Station::add_ends);
  if (far_end_) {
    choose_real_ends();
    simulation.bench.add(*far_end_);
  }
  real_ends_.reset();
  return declare_ports()
      .and_then([&] { return stream_.join(simulation); })
      .and_then([this] { return prepare(); })
      .map([this] { std::ranges::for_each(stations_, &Station::attach); })
      .and_then([this] { return check_load(); })
      .and_then([this] { return publish_services(); });
}

Result<> Network::declare_ports() {
  const auto& id = model_id();
  return messages_.declare(simulation_, id + ".messages", id)
      .and_then([&] { return bytes_.declare(simulation_, id + ".bytes", id); })
      .and_then([&] { return errors_.declare(simulation_, id + ".errors", id); })
      .and_then([&] {
        return simulation_.parameters.declare(
            {.name = id + ".connected", .type = ValueType::boolean}, id);
      })
      .map([this](ParameterId connected) {
        simulation_.parameters.write(connected_ = connected, !is_real(), now());
      });
}

Result<> Network::publish_services() {
  const auto publish = [this](const char* name, void (*function)(void*)) {
    return simulation_.services.publish(model_id() + name, function, this);
  };
  const auto repeat = [&](const char* name, void (*function)(void*), Duration period) {
    return publish(name, function).and_then([&](ServiceId service) {
      const auto event = simulation_.timeline.schedule(service, period, Duration::zero());
      return event ? Result<>() : failure(std::string(event.error()));
    });
  };
  const auto deliver = [](void* bus) { static_cast<Network*>(bus)->run(); };
  const auto refresh = [](void* bus) { static_cast<Network*>(bus)->after_tick(); };
  const auto poll = [](void* bus) {
    if (auto& network = *static_cast<Network*>(bus); network.poll_far_end()) {
      network.run();
    }
  };
  const auto dt = simulation_.settings.dt;
  return publish(".deliver", deliver)
      .map([this](ServiceId service) { run_service_ = service; })
      .and_then([&] { return repeat(".refresh", refresh, dt); })
      .and_then([&] {
        return is_real() && poll_period_ < dt ? repeat(".poll", poll, poll_period_) : Result<>();
      });
}

std::vector<FrameLoad> Network::frame_loads() const {
  constexpr Duration second = std::chrono::seconds(1);
  std::vector<FrameLoad> loads{{kind_.is_shared ? "all" : "to units", second},
                               {"from units", second}};
  std::array<double, 2> frames{};
  for (const auto& station : stations_) {
    for (const auto& frame : station->planned_frames()) {
      const std::size_t way = !kind_.is_shared && frame.from == Side::unit ? 1 : 0;
      const auto rate = 1 / to_seconds(frame.period);
      const auto [least, most] = line_times(frame);
      loads[way].messages = static_cast<std::size_t>(std::ceil(frames[way] += rate));
      loads[way].busy += std::chrono::round<Duration>(least * rate);
      loads[way].worst += std::chrono::round<Duration>(most * rate) * (1 + frame.retries);
    }
  }
  std::erase_if(loads, [](const FrameLoad& load) { return load.messages == 0; });
  return loads;
}

Result<> Network::check_load() const {
  for (const auto& load : frame_loads()) {
    if (load.busy > load.length) {
      return failure(
          fmt::format("the periodic messages would take {:.1f}% of the line; send less often, or "
                      "raise its rate",
                      100 * to_seconds(load.busy)));
    }
  }
  return {};
}

void Network::declare_routes(Routes& routes) const {
  Routes::Bus bus{.id = model_id(),
                  .period = simulation_.settings.dt,
                  .counter = messages_.id(),
                  .dates_by_departure = true,
                  .transit = [this](std::size_t size) { return latency() + line_time(0, size); }};
  signals_.declare_routes(bus);
  for (const auto& station : stations_) {
    station->declare_routes(bus);
  }
  for (const auto& end : ends_) {
    if (end.is_model) {
      bus.listeners.push_back(end.name);
    }
    if (end.is_model && end.is_real) {
      bus.replaced[end.name] = model_id() + '.' + end.name;
    }
  }
  routes.buses.push_back(std::move(bus));
}

Result<> Network::initialise(SimTime /*start_time*/) {
  signals_.seal();
  const auto& settings = simulation_.settings;
  faults_.seal(settings.seed, simulation_.faults.faults().size() + settings.pools.faults);
  return {};
}

void Network::transfer(StateArchive& archive) {
  archive(next_tick_, wake_time_, wake_event_);
  for (auto* counter : {&messages_, &bytes_, &errors_}) {
    counter->transfer(archive);
  }
  faults_.transfer(archive);
  signals_.transfer(archive);
  transfer_traffic(archive);
  for (const auto& station : stations_) {
    station->transfer(archive);
  }
}

Attempt<std::uint32_t> Network::state_version() const noexcept {
  if (is_real()) {
    return refusal("its far end is real, and keeps its own state");
  }
  return 1;
}

bool Network::has_target(std::string_view target) const {
  return std::ranges::count(targets(), target) > 0;
}

Result<FaultEffect> Network::resolve(const FaultRequest& request) const {
  return faults_.resolve(request, far_id_);
}

}  // namespace orrery
