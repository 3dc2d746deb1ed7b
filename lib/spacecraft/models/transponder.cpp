#include "orrery/models/transponder.hpp"

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

constexpr Bounds signal_levels{-300, 100};  // dBm

class Transponder final : public Unit {
 public:
  Transponder(const std::string& id, const TransponderSettings& settings)
      : Unit("ttc", id, SettingsCheck::of(settings)), settings_(settings) {}

  void on_tick(const Tick& tick) override {
    const std::int64_t mode = is_on(power_) ? get(mode_command_) : idle;
    const double margin = read(lock_) != 0 ? settings_.hysteresis : 0;
    const bool hears = get(signal_) >= settings_.lock_threshold - margin && mode != idle;
    heard_ = hears ? heard_ + tick.dt : Duration::zero();
    const bool locked = hears && to_seconds(heard_) >= settings_.lock_time;

    write(mode_, mode);
    put(lock_, locked);
    put(downlink_, mode == duplex);
    write(rx_bitrate_, locked && mode >= receiving ? settings_.rx_bitrate : 0);
    write(tx_bitrate_, mode == duplex ? settings_.tx_bitrate : 0);
  }

  void transfer(StateArchive& archive) override { archive(heard_); }

 private:
  static constexpr std::int64_t idle = 0;
  static constexpr std::int64_t receiving = 2;
  static constexpr std::int64_t duplex = 3;

  TransponderSettings settings_;
  Duration heard_{};  ///< How long the carrier has been there without a break.

  Choice power_ = power_switch();
  Choice mode_command_ = choice(own("mode_cmd"), duplex, duplex);
  Input signal_ = input(own("uplink_signal_level"), "dBm", signal_levels, settings_.signal_level);
  Status mode_ = status(own("mode"));
  Status lock_ = status(own("uplink_lock"));
  Status downlink_ = status(own("downlink_active"));
  Output rx_bitrate_ = output(own("rx_bitrate"), "bps");
  Output tx_bitrate_ = output(own("tx_bitrate"), "bps");
};

}  // namespace

void TransponderSettings::describe(SettingsVisitor& visit) {
  visit.number("signal_level", signal_level, signal_levels);
  visit.number("lock_threshold", lock_threshold, signal_levels);
  visit.number("lock_time", lock_time, {0, 1e6});
  visit.number("hysteresis", hysteresis, {0, 100});
  visit.number("rx_bitrate", rx_bitrate, {0, 1e10});
  visit.number("tx_bitrate", tx_bitrate, {0, 1e10});
}

std::unique_ptr<Equipment> make_transponder(const std::string& id,
                                            const TransponderSettings& settings) {
  return std::make_unique<Transponder>(id, settings);
}

}  // namespace orrery
