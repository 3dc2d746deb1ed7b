#pragma once

#include <memory>
#include <string>

#include "orrery/models/settings.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

struct MagnetorquerSettings {
  double max_dipole = 10;  ///< A m², on each axis

  void describe(SettingsVisitor& visit);
};

/// Three coils along the axes of the body.
std::unique_ptr<Equipment> make_magnetorquer(const std::string& id,
                                             const MagnetorquerSettings& settings = {});

}  // namespace orrery
