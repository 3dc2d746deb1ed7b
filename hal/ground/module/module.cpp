#include "orrery/ground_module/module.hpp"

#include "orrery/ground/ground_keys.hpp"
#include "orrery/ground/ground_link.hpp"
#include "orrery/obc/telemetry_stream.hpp"
#include "orrery/packets/packet_stream.hpp"
#include "orrery/scenario/registry.hpp"

namespace orrery {

void ground_module(Registry& registry) {
  registry.parts.push_back({.name = "ground", .read = read_ground});
  registry.codecs.push_back(&telemetry_codec);
  registry.codecs.push_back(&ground_codec);
  registry.codecs.push_back(&packet_codec());
  registry.methods.push_back(packet_methods);
  registry.methods.push_back(command_methods);
}

}  // namespace orrery
