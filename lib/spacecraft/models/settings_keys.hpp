#pragma once

#include <memory>
#include <string>

#include "orrery/config/node.hpp"
#include "orrery/models/settings.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// Reads settings from the `start` mapping of an entry of `equipment`.
class SettingsReader final : public SettingsVisitor {
 public:
  explicit SettingsReader(Mapping& entry) : start_(entry.optional("start")) {}

  void numbers(std::string_view name, std::span<double> values, Bounds bounds) override;
  void require(std::string_view name, bool holds, std::string_view complaint) override;

  template <class Settings>
  std::unique_ptr<Equipment> build(const std::string& id,
                                   std::unique_ptr<Equipment> (*make)(const std::string&,
                                                                      const Settings&)) {
    Settings settings;
    settings.describe(*this);
    // Even after a mistake there is a model, so that the wires to it are not mistakes as well.
    return make(id, is_sound_ ? settings : Settings{});
  }

 private:
  void read(const Node& node, double& value, Bounds bounds);

  Mapping start_;
  bool is_sound_ = true;
};

/// The registry's entry for the model that `Make(id, settings)` makes.
template <auto Make>
std::unique_ptr<ModelAdapter> read_settings_for(const std::string& id, Mapping& entry,
                                                const LabelSource& /*labels*/) {
  return SettingsReader(entry).build(id, Make);
}

}  // namespace orrery
