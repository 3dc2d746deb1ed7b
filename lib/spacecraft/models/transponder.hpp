#pragma once

#include <memory>
#include <string>

#include "orrery/models/settings.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

struct TransponderSettings {
  double signal_level = -90;     ///< dBm, until the port says otherwise
  double lock_threshold = -110;  ///< dBm
  double lock_time = 2;          ///< s
  double hysteresis = 3;         ///< dB
  double rx_bitrate = 4000;      ///< bps
  double tx_bitrate = 64'000;    ///< bps

  void describe(SettingsVisitor& visit);
};

/// An S-band transponder, as far as its lock and its modes go. It carries no packets itself.
std::unique_ptr<Equipment> make_transponder(const std::string& id,
                                            const TransponderSettings& settings = {});

}  // namespace orrery
