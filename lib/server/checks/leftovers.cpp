#include "orrery/checks/leftovers.hpp"

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::checks {
namespace {

/// Of each kind.
constexpr std::size_t max_leftovers = 64;

/// False if there is no room.
template <class T>
bool keep_leftover(std::vector<T>& list, const T& item) noexcept {
  const bool fits = list.size() < max_leftovers;
  if (fits) {
    list.push_back(item);
  }
  return fits;
}

bool is_client(const SourceId& source) {
  return source.view().starts_with("uid ");
}

const std::string& name_of_input(const Simulation& simulation, InputId input) {
  return simulation.commands.defining_slot(input).port.name;
}

std::string value_of_input(const Simulation& simulation, InputId input, const Value& value) {
  return format_value(value, simulation.commands.defining_slot(input).labels());
}

bool is_planned(const Simulation& simulation, const Fault& fault) noexcept {
  const auto plan = simulation.faults.plan();
  return std::ranges::find(plan, fault.id, &Fault::id) != plan.end();
}

}  // namespace

std::string fault_words(const Fault& fault) {
  const auto value = fault.value.view();
  return fmt::format("fault {} ({}{}{} on {}, from {} s)", index_of(fault.id), fault.kind.view(),
                     value.empty() ? "" : " ", value, fault.target.view(),
                     format_seconds(fault.from));
}

bool outlasts(const Fault& fault, SimTime time) noexcept {
  const auto kind = fault.kind.view();
  const bool acts_once = kind == "flip_bit" || (kind == "reset" && fault.until == never);
  return acts_once ? fault.from >= time : fault.until > time;
}

Leftovers::Leftovers(const std::vector<MadeEvent>& events) {
  for (const auto& event : events) {
    events_.push_back({event});
  }
  reserve_pool(faults_, max_leftovers);
  reserve_pool(cleared_, max_leftovers);
  reserve_pool(commands_, max_leftovers);
  reserve_pool(injections_, max_leftovers);
  reserve_pool(pending_, max_leftovers);
}

void Leftovers::survey(const Simulation& simulation) noexcept {
  joined_ = simulation.scheduler.now();
  const auto faults = simulation.faults.faults();
  for (const auto& fault : faults) {
    if (fault.until > joined_ && !is_planned(simulation, fault)) {
      is_whole_ = keep_leftover(faults_, fault) && is_whole_;
    }
  }
  for (const auto& fault : simulation.faults.plan()) {
    if (outlasts(fault, joined_) &&
        std::ranges::find(faults, fault.id, &Fault::id) == faults.end()) {
      is_whole_ = keep_leftover(cleared_, fault) && is_whole_;
    }
  }
  for (auto& [made, time] : events_) {
    if (const auto event = simulation.scheduler.find(made.id);
        event && event->service == made.service) {
      time = after(joined_, event->remain_time);
    }
  }
  const auto& commands = simulation.commands;
  simulation.schedule.for_each([&](SimTime at, const Command& command, const SourceId& source) {
    if (is_client(source)) {
      const LeftCommand left{at, commands.inputs(command.target).front(), command.value, source};
      is_whole_ = keep_leftover(commands_, left) && is_whole_;
    }
  });
  for (std::size_t index = 0; index < commands.slots().size(); ++index) {
    const auto input = static_cast<InputId>(index);
    if (const auto [value, t, source] = commands.current(input); t && is_client(source.id)) {
      keep_leftover(injections_, {*t, input, value, source.id});
      if (commands.peek(input)) {
        keep_leftover(pending_, input);
      }
    }
  }
}

void Leftovers::clear_fault(std::optional<FaultId> id, SimTime time, bool is_beginning) {
  std::erase_if(faults_, [&](const Fault& fault) {
    return fault.id == id.value_or(fault.id) && (is_beginning || fault.from >= time);
  });
}

void Leftovers::delete_event(EventId id, SimTime time) {
  std::erase_if(events_, [&](auto& event) { return event.made.id == id && event.time >= time; });
}

std::vector<std::string> Leftovers::doubts(const Simulation& simulation, SimTime end,
                                           std::int64_t budget) const {
  std::vector<std::string> doubts;
  for (const auto& [time, port, value, source] : commands_) {
    if (time < end) {
      doubts.push_back(fmt::format("{} had scheduled {} = {} for {} s, before the procedure began",
                                   source.view(), name_of_input(simulation, port),
                                   value_of_input(simulation, port, value), format_seconds(time)));
    }
  }
  for (const auto& [made, time] : events_) {
    if (time < end) {
      doubts.push_back(fmt::format(
          "event {} called {} at {} s; someone had scheduled it before the procedure began",
          index_of(made.id), *simulation.services[made.service].name, format_seconds(time)));
    }
  }
  if (std::ssize(doubts) <= budget) {
    doubts.clear();
  }

  const auto has_begun = [&](const Fault& fault) {
    return fault.from < end || fault.from <= joined_;
  };
  for (const auto& fault : faults_) {
    if (has_begun(fault)) {
      doubts.push_back(fmt::format("someone had left {} on the run; clear it, or reset the run",
                                   fault_words(fault)));
    }
  }
  for (const auto& fault : cleared_) {
    if (has_begun(fault)) {
      doubts.push_back(
          fmt::format("someone had cleared the scenario's {}; reset the run", fault_words(fault)));
    }
  }
  if (!is_whole_) {
    doubts.push_back(fmt::format(
        "others had left more than {} faults or commands on the run; reset it", max_leftovers));
  }
  return doubts;
}

std::vector<std::string> Leftovers::injections(const Simulation& simulation) const {
  std::vector<std::string> sentences;
  for (const auto& [time, port, value, source] : injections_) {
    sentences.push_back(
        fmt::format("{} begins as {}, which {} injected at {} s", name_of_input(simulation, port),
                    value_of_input(simulation, port, value), source.view(), format_seconds(time)));
  }
  return sentences;
}

}  // namespace orrery::checks
