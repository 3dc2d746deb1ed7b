#include "orrery/sim/master_state.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include <fmt/core.h>
#include <xxhash.h>

#include "orrery/sim/earlier_state.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

using StateVersion = Attempt<std::uint32_t>;

// Each is raised whenever that part's transfer() changes, or a type in it.
constexpr std::uint32_t events_version = 1;
constexpr std::uint32_t ports_version = 1;
constexpr std::uint32_t commands_version = 1;
constexpr std::uint32_t faults_version = 1;
constexpr std::uint32_t bench_version = 1;
constexpr std::uint32_t stop_time_version = 1;

constexpr std::string_view faults_part = "(faults)";

/// Says how far the state can be run. A state without it holds no stop time.
constexpr std::string_view stop_time_part = "(stop time)";

/// Beyond what the stores and the pools can take: for buses and the models' own variables.
constexpr std::size_t room_for_models = std::size_t{1} << 20U;

/// The parameters after these describe the bench.
std::size_t count_model_parameters(const SimulationMaster& master) {
  const auto& slots = master.simulation().parameters.slots();
  const auto is_of_a_model = [&](const Slot& slot) {
    return slot.offset < master.executive().digested_words();
  };
  return std::partition_point(slots.begin(), slots.end(), is_of_a_model) - slots.begin();
}

std::uint64_t numbering_of(const SimulationMaster& master) {
  const auto& simulation = master.simulation();
  std::uint64_t hash = sizeof(std::size_t) + (std::endian::native == std::endian::big ? 1 : 0);
  const auto add = [&](std::string_view name, ValueType type = {}) {
    hash = XXH3_64bits_withSeed(name.data(), name.size(), hash + index_of(type));
  };
  const auto& outputs = simulation.parameters.slots();
  for (std::size_t index = 0, count = count_model_parameters(master); index < count; ++index) {
    add(outputs[index].port.name, outputs[index].port.type);
  }
  for (const auto& slot : simulation.commands.slots()) {
    add(slot.port.name, slot.port.type);
  }
  for (const auto& name : simulation.services.names()) {
    add(name);
  }
  return hash;
}

bool knows_stop_time(const ModelList& models) {
  for (std::size_t index = 0; index < models.size(); ++index) {
    if (models[index].traits().knows_stop_time) {
      return true;
    }
  }
  return false;
}

/// The index of the model whose part that is, if it is of an earlier version which the model reads.
std::optional<std::size_t> find_migrant(const ModelList& models, const SavedPart& part) {
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto& model = models[index];
    if (dynamic_cast<const ReadsEarlierState*>(&model) != nullptr &&
        model.model_id() == part.name && part.version < model.state_version().value_or(0)) {
      return index;
    }
  }
  return std::nullopt;
}

bool has_obstacle(const SavedPart& part) {
  return !part.obstacle.empty();
}

std::map<std::string_view, std::span<const std::byte>> bytes_by_part(const SavedState& state) {
  std::map<std::string_view, std::span<const std::byte>> saved;
  std::span rest(state.archive.bytes());
  for (const auto& part : state.parts) {
    saved[part.name] = rest.first(std::min(part.size, rest.size()));
    rest = rest.subspan(saved[part.name].size());
  }
  return saved;
}

SimTime stop_time_in(const SavedState& state) {
  const auto bytes = bytes_by_part(state)[stop_time_part];
  auto stop_time = never;
  StateArchive({bytes.begin(), bytes.end()})(stop_time);
  return stop_time;
}

}  // namespace

// `transfer` takes the master, so that it is compiled only for one that may be changed.
template <class Master, class Visit>
void MasterState::for_each_part(Master& master, Visit visit) {
  visit("(events)", events_version,
        [](auto& self, StateArchive& archive) { self.simulation_.scheduler.transfer(archive); });
  visit("(ports)", ports_version, [](auto& self, StateArchive& archive) {
    if (self.executive_.delegate_ && !archive.restoring()) {
      self.executive_.delegate_->fetch_ports();
    }
    self.simulation_.parameters.transfer(archive, count_model_parameters(self));
    self.simulation_.commands.transfer(archive);
    if (self.executive_.delegate_ && archive.restoring()) {
      self.executive_.delegate_->send_ports();
    }
  });
  visit("(commands)", commands_version,
        [](auto& self, StateArchive& archive) { self.simulation_.schedule.transfer(archive); });
  visit(faults_part, faults_version, [](auto& self, StateArchive& archive) {
    self.simulation_.faults.transfer(archive);
    self.executive_.port_faults_.transfer(archive);
  });
  for (std::size_t index = 0; index < master.executive_.models_.size(); ++index) {
    const auto& model = master.executive_.models_[index];
    visit(model.model_id(), model.state_version(), [&](auto& self, StateArchive& archive) {
      self.executive_.runner_.busy_with().set(&model.model_id());
      self.executive_.models_.transfer(index, archive);
      self.executive_.runner_.busy_with().set(nullptr);
    });
  }
  if (knows_stop_time(master.executive().models())) {
    visit(stop_time_part, stop_time_version, [](auto& self, StateArchive& archive) {
      auto stop_time = self.simulation_.settings.stop_time;
      archive(stop_time);
    });
  }
  if (!master.simulation_.emulators.empty()) {
    visit("(emulator)", refusal("the state of an emulated processor cannot be saved"),
          [](auto& /*self*/, StateArchive& /*archive*/) {});
  }
  for (const auto& part : master.simulation_.bench_state) {
    visit(part.first, bench_version,
          [&](auto& /*self*/, StateArchive& archive) { part.second(archive); });
  }
}

SavedState MasterState::blank(const SimulationMaster& master) {
  SavedState state{.numbering = numbering_of(master)};
  for_each_part(master, [&](std::string_view name, const StateVersion& version, auto /*transfer*/) {
    state.parts.push_back(
        {std::string(name), version.value_or(0), std::string(version ? "" : version.error())});
  });
  if (std::ranges::none_of(state.parts, has_obstacle)) {
    const auto& simulation = master.simulation_;
    const auto& outputs = simulation.parameters.slots();
    const auto& inputs = simulation.commands.slots();
    // Upper bounds for one of each. A port is counted as if it had a fault.
    state.archive.reserve(room_for_models + 64 * simulation.scheduler.capacity() +
                          (sizeof(PlannedCommand) + 64) * simulation.schedule.capacity() +
                          3 * sizeof(Fault) * simulation.faults.capacity() +
                          4 * sizeof(Word) * (outputs.words().size() + inputs.words().size()) +
                          80 * (outputs.size() + inputs.size()));
  }
  return state;
}

Attempt<> MasterState::save(SimulationMaster& master, SavedState& state) noexcept {
  if (has_ended(master.state())) {
    return refusal("the run has ended, and its models are gone; save before the end");
  }
  state.progress = {RunState::standby, master.now(), master.executive_.ticks_,
                    master.executive_.digest_};
  if (master.executive_.port_faults_.reach_parameters_from(count_model_parameters(master))) {
    std::ranges::find(state.parts, faults_part, &SavedPart::name)->obstacle =
        "one is on a parameter of the bench";
  }
  if (std::ranges::any_of(state.parts, has_obstacle)) {
    return {};
  }
  try {
    auto part = state.parts.begin();
    for_each_part(master,
                  [&](const auto& /*name*/, const StateVersion& /*version*/, auto transfer) {
                    const auto before = state.archive.bytes().size();
                    transfer(master, state.archive);
                    (part++)->size = state.archive.bytes().size() - before;
                  });
  } catch (...) {
    master.end_by_exception();
    return refusal("a part failed as it was being saved, and the run has ended; see its status");
  }
  return {};
}

std::vector<std::string> MasterState::misfits(const SimulationMaster& master,
                                              const SavedState& state) {
  std::vector<std::string> found;
  std::map<std::string_view, const SavedPart*> saved;
  for (const auto& part : state.parts) {
    saved[part.name] = &part;
    if (has_obstacle(part)) {
      found.push_back(part.name + ": " + part.obstacle);
    }
  }
  if (!found.empty()) {
    return found;
  }
  for_each_part(master, [&](std::string_view name, const StateVersion& version, auto /*transfer*/) {
    const auto part = saved.find(name);
    const bool is_optional =
        name == stop_time_part || master.simulation_.bench_state.contains(std::string(name));
    if (!version) {
      found.push_back(fmt::format("{}: {}", name, version.error()));
    } else if (part == saved.end() && !is_optional) {
      found.push_back(fmt::format("{}: it was not saved", name));
    } else if (part != saved.end() && part->second->version != *version &&
               !find_migrant(master.executive().models(), *part->second)) {
      found.push_back(fmt::format("{}: its state is of version {}, and is now of version {}", name,
                                  part->second->version, *version));
    }
  });
  if (found.empty() && state.numbering != numbering_of(master)) {
    found.emplace_back("the names in the SRDB, the services or the kind of host are others");
  }
  return found;
}

std::vector<std::string> MasterState::obstacles(const SimulationMaster& master,
                                                const SavedState& state) {
  auto found = misfits(master, state);
  if (const auto then = stop_time_in(state); then < master.simulation_.settings.stop_time) {
    found.push_back(
        fmt::format("an FMU's state may hold the earlier stop time, {} s", format_seconds(then)));
  }
  return found;
}

Result<> MasterState::restore(SimulationMaster& master, const SavedState& state) {
  if (const auto found = misfits(master, state); !found.empty()) {
    return failure(found.front());
  }
  const auto saved = bytes_by_part(state);
  auto& models = master.executive_.models_;
  std::map<std::string_view, std::uint32_t> versions;
  for (const auto& part : state.parts) {
    versions[part.name] = part.version;
  }
  const auto restore_part = [&](std::string_view name, const StateVersion& version, auto transfer) {
    if (const auto bytes = saved.find(name); bytes != saved.end()) {
      StateArchive archive({bytes->second.begin(), bytes->second.end()});
      if (const auto then = versions[name]; then == *version) {
        transfer(master, archive);
      } else {
        auto& model = models[find_migrant(models, {std::string(name), then}).value()];
        dynamic_cast<ReadsEarlierState&>(model).restore_earlier(then, archive);
      }
      if (!archive.fitted()) {
        throw Interruption(fmt::format("the saved state of {} does not fit it", name),
                           Blame::input);
      }
    }
  };
  return guarded("a model", Blame::run, [&] {
    for_each_part(master, restore_part);
    master.executive_.ticks_ = state.progress.ticks;
    master.executive_.digest_ = state.progress.digest;
    master.simulation_.notices.set_time(master.now());
    master.publish(master.state());
    return Result<>();
  });
}

}  // namespace orrery
