#pragma once

#include <string>

#include "orrery/sim/sync_protocol.hpp"
#include "orrery/sync/dds_settings.hpp"

namespace orrery::dds {

enum class Role { master, participant };

/// A master takes the first free pair of this many well-known ports of its domain.
inline constexpr int most_masters_on_a_host = 16;

/// Cyclone's whole configuration, as XML. Names become numbers here, so no text of the user's is
/// in it.
Result<std::string> cyclone_config(const DdsSettings& settings, const Session& session, Role role);

}  // namespace orrery::dds
