#include "orrery/smi/plugin_equipment.hpp"
#include "orrery/smi/smi_equipment.hpp"

namespace orrery {

std::unique_ptr<ModelAdapter> read_smi_equipment(const std::string& id, Mapping& entry,
                                                 const LabelSource& labels) {
  const auto library = entry.required("library").ingredient();
  const bool is_jar = library && library->extension() == ".jar";
  const auto class_node = is_jar ? entry.required("class") : entry.optional("class");
  const auto class_name = class_node.text();
  StartParameters start(entry.optional("start"),
                        [id, labels](const std::string& name) { return labels(id + '.' + name); });
  if (library && class_name && !is_jar) {
    class_node.reject("only a Java model has a class, and its library is a .jar");
  }
  if (!library || is_jar != class_name.has_value()) {
    return nullptr;
  }
  if (!is_jar && PluginEquipment::is_plugin(*library)) {
    return std::make_unique<PluginEquipment>(id, *library, std::move(start));
  }
  return std::make_unique<SmiEquipment>(
      id, is_jar ? java_code(*library, *class_name) : native_code(*library), std::move(start));
}

}  // namespace orrery
