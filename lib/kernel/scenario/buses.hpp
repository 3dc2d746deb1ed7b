#pragma once

#include <functional>
#include <map>
#include <string>

#include "orrery/scenario/registry.hpp"
#include "orrery/sim/bus.hpp"

namespace orrery {

/// One item of `buses`, as the reader of its type sees it. The reader touches no hardware. The bus
/// that it returns can be found by the equipment, and is added after it.
struct BusKeys {
  /// Records a mistake if another bus has that device. `kind` is what it is to a bus: "card".
  void claim(const std::string& device, std::string_view kind);

  const std::string& id;
  Mapping& entry;
  Mapping& bench;  ///< `bench.buses.ID`
  Assembly& assembly;
  std::map<std::string, std::string>& device_users;

  /// If attach() fails, this may record the mistakes at the keys that hold them, and return true.
  /// Otherwise the error is placed at the id.
  std::function<bool()> explain_failure = [] { return false; };
};

/// `buses` and `bench.buses`, which all of the registry's types of bus share.
void buses_module(Registry& registry);

}  // namespace orrery
