#pragma once

#include <optional>

#include "orrery/sim/service_table.hpp"

namespace orrery::obc {

/// The first service that calls `function`. Its context leads to the model that published it.
inline std::optional<ServiceId> find_service(const ServiceTable& services,
                                             void (*function)(void*)) noexcept {
  for (std::size_t index = 0; index < services.names().size(); ++index) {
    if (const auto id = static_cast<ServiceId>(index); services[id].function == function) {
      return id;
    }
  }
  return std::nullopt;
}

}  // namespace orrery::obc
