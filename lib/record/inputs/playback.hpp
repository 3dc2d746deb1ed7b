#pragma once

#include <map>
#include <vector>

#include "orrery/inputs/input_record.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// The events or the faults of a recording. They are numbered as they are made, so a changed
/// scenario numbers them otherwise.
template <class Id>
class Renumbering {
 public:
  void note(Id recorded, Id present) { ids_[recorded] = present; }

  /// One that the scenario made keeps its number.
  [[nodiscard]] Id operator()(Id recorded) const {
    const auto found = ids_.find(recorded);
    return found != ids_.end() ? found->second : recorded;
  }

 private:
  std::map<Id, Id> ids_;
};

/// The ports of a recording's lists. A scenario on another bench lacks some, and has no use for
/// their values.
template <class Id>
class ListedPorts {
 public:
  struct Found {
    std::vector<Id> ids;
    std::vector<std::size_t> places;  ///< In the list.
  };

  /// `find` gives the id of a name, or nothing. The result lasts as long as this does.
  const Found& of(const InputRecord::Names& names, const auto& find) {
    const auto [entry, is_new] = lists_.try_emplace(names);
    for (std::size_t place = 0; is_new && place < names->size(); ++place) {
      if (const auto id = find((*names)[place])) {
        entry->second.ids.push_back(*id);
        entry->second.places.push_back(place);
      }
    }
    return entry->second;
  }

 private:
  std::map<InputRecord::Names, Found> lists_;
};

/// The simulation that takes a recording's inputs, and what has been found out about their names.
struct Playback {
  Result<Admission> admit(const decltype(Input::action)& action) {
    return master.admit({action, source}).map_error([](std::string_view cause) {
      return Error{std::string(cause)};
    });
  }

  SimulationMaster& master;
  const Simulation& simulation = master.simulation();
  SourceId source{};  ///< Of the input that is being played.
  Renumbering<EventId> events{};
  Renumbering<FaultId> faults{};
  ListedPorts<InputId> ports{};
  ListedPorts<ParameterId> parameters{};
  std::vector<Value> values{};  ///< Of the last list, kept for its room.
};

}  // namespace orrery
