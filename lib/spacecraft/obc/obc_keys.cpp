#include "orrery/obc/obc_keys.hpp"

#include <algorithm>

#include "orrery/models/settings_check.hpp"
#include "orrery/models/settings_keys.hpp"
#include "orrery/obc/ttc_equipment.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

/// Remembers where it was written, for check_obc_names().
class ScenarioObc final : public ObcEquipment {
 public:
  ScenarioObc(std::string id, obc::Settings settings, Node entry, std::vector<Node> port_names)
      : ObcEquipment(std::move(id), std::move(settings)),
        entry_(std::move(entry)),
        port_names_(std::move(port_names)) {}

  /// While loading only: the nodes do not outlive that.
  void check_names(const Assembly& assembly) {
    // Equipment may be missing through a mistake of its own, or until its worker attaches.
    const auto is_there = [&](const Node& name) { return assembly.port_name(name).has_value(); };
    if (std::ranges::all_of(port_names_, is_there)) {
      entry_.accept(bind());
    }
  }

 private:
  Node entry_;
  std::vector<Node> port_names_;
};

/// After a mistake in them, the settings are left as they were.
template <class Settings>
void read_described(Mapping& keys, Settings& settings) {
  SettingsReader reader(keys);
  auto written = settings;
  written.describe(reader);
  if (SettingsCheck::of(written)) {
    settings = std::move(written);
  }
}

std::vector<obc::WheelSettings> read_wheels(const Node& list, std::vector<Node>& port_names) {
  std::vector<obc::WheelSettings> wheels;
  for (const auto& item : list.items()) {
    Mapping keys(item);
    const auto id_node = keys.required("id");
    const auto id = id_node.text();
    obc::WheelSettings wheel{id.value_or("")};
    read_described(keys, wheel);
    if (id) {
      wheels.push_back(std::move(wheel));
      port_names.push_back(id_node);
    }
  }
  return wheels;
}

std::vector<obc::HousekeepingSettings> read_housekeeping(const Node& list,
                                                         std::vector<Node>& port_names) {
  std::vector<obc::HousekeepingSettings> structures;
  for (const auto& item : list.items()) {
    Mapping keys(item);
    const auto id = keys.required("id").integer(0, UINT16_MAX);
    const auto every = keys.required("every").positive_time();
    const auto parameters = keys.required("parameters");
    std::vector<std::string> names;
    for (const auto& parameter : parameters.one_or_more()) {
      if (auto name = parameter.text()) {
        names.push_back(std::move(*name));
        port_names.push_back(parameter);
      }
    }
    if (id && every && parameters) {
      structures.push_back({static_cast<std::uint16_t>(*id), *every, std::move(names)});
    }
  }
  return structures;
}

}  // namespace

std::unique_ptr<ModelAdapter> read_obc(const std::string& id, Mapping& entry,
                                       const LabelSource& /*labels*/) {
  obc::Settings settings;
  std::vector<Node> port_names;
  settings.apid = static_cast<std::uint16_t>(
      entry.optional("apid").integer(0, pus::max_apid).value_or(settings.apid));
  settings.mode = static_cast<obc::Mode>(
      entry.optional("mode").choice(obc::mode_names).value_or(index_of(settings.mode)));
  settings.watchdog = entry.optional("watchdog").positive_time();
  settings.bus = entry.optional("bus").text();
  settings.wheels = read_wheels(entry.optional("wheels"), port_names);
  settings.wheel_timeout =
      entry.optional("wheel_timeout").positive_time().value_or(settings.wheel_timeout);
  read_described(entry, settings.gains);
  settings.housekeeping = read_housekeeping(entry.optional("housekeeping"), port_names);
  return std::make_unique<ScenarioObc>(id, std::move(settings), entry.node(),
                                       std::move(port_names));
}

std::unique_ptr<ModelAdapter> read_ttc(const std::string& id, Mapping& /*entry*/,
                                       const LabelSource& /*labels*/) {
  return std::make_unique<TtcEquipment>(id);
}

void check_obc_names(const Assembly& assembly) {
  const auto& simulation = assembly.master.simulation();
  if (auto* computer = dynamic_cast<ScenarioObc*>(ObcEquipment::find(simulation))) {
    computer->check_names(assembly);
  }
}

}  // namespace orrery
