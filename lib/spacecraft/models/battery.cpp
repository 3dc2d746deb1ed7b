#include "orrery/models/battery.hpp"

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

class Battery final : public Unit {
 public:
  Battery(const std::string& id, const BatterySettings& settings)
      : Unit("eps", id, SettingsCheck::of(settings)), settings_(settings) {}

  void on_tick(const Tick& tick) override {
    const auto state = charge(settings_, read(soc_), get(offered_), tick.dt_seconds);
    write(soc_, state.soc);
    write(voltage_, state.voltage);
    write(current_, state.current);
  }

 private:
  BatterySettings settings_;
  Input offered_ = input(own("charge_current_in"), "A", currents);
  Output soc_ = output(own("soc"), "", settings_.initial_soc);
  Output voltage_ = output(own("voltage"), "V", at_rest(settings_, settings_.initial_soc).voltage);
  Output current_ = output(own("charge_current"), "A");
};

}  // namespace

std::unique_ptr<Equipment> make_battery(const std::string& id, const BatterySettings& settings) {
  return std::make_unique<Battery>(id, settings);
}

}  // namespace orrery
