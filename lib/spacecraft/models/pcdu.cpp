#include "orrery/models/pcdu.hpp"

#include <vector>

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

class Pcdu final : public Unit {
 public:
  Pcdu(const std::string& id, const PcduSettings& settings)
      : Unit("eps", id, SettingsCheck::of(settings)), settings_(settings) {
    for (const double load : settings.lcl_loads) {
      const auto name = own("lcl" + std::to_string(outlets_.size() + 1));
      outlets_.push_back({choice(name + ".enable", 1, 1), status(name + ".status", 1), load});
    }
    output(own("mppt_efficiency"), "", settings.mppt_efficiency);
  }

  void on_tick(const Tick& /*tick*/) override {
    double demand = get(load_);
    for (auto& outlet : outlets_) {
      outlet.is_enabled = is_on(outlet.enable);
      demand += outlet.is_enabled ? outlet.load : 0;
    }
    const double voltage = get(battery_voltage_);
    const auto state = regulate(settings_, read(lockout_) != 0, get(solar_), demand, voltage);

    for (const auto& outlet : outlets_) {
      put(outlet.live, outlet.is_enabled && !state.is_locked_out);
    }
    write(current_, state.current);
    write(total_load_, state.load);
    put(lockout_, state.is_locked_out);
    write(bus_voltage_, voltage);
  }

 private:
  struct Outlet {
    Choice enable;
    Status live;
    double load;
    bool is_enabled = false;  ///< Within a step.
  };

  PcduSettings settings_;
  // OpenSVF's files give these four no id. IN ports may share a name, but OUT ports may not.
  Input solar_ = input("eps.solar_input", "W", powers);
  Input battery_voltage_ =
      input("eps.battery_voltage_in", "V", voltages, settings_.end_of_charge_voltage);
  Input load_ = input("eps.load.power", "W", powers, settings_.load_power);
  Output bus_voltage_ = output(model_id() == "pcdu" ? "eps.bus.voltage" : own("bus_voltage"), "V",
                               settings_.end_of_charge_voltage);

  Output current_ = output(own("charge_current"), "A");
  Output total_load_ = output(own("total_load"), "W");
  Status lockout_ = status(own("uvlo_active"));
  std::vector<Outlet> outlets_;
};

}  // namespace

std::unique_ptr<Equipment> make_pcdu(const std::string& id, const PcduSettings& settings) {
  return std::make_unique<Pcdu>(id, settings);
}

}  // namespace orrery
