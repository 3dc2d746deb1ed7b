#include "orrery/run_file/format_1_yaml.hpp"

#include <yaml-cpp/yaml.h>

#include "orrery/config/documents.hpp"

namespace orrery {

std::string migrate_format_1_yaml(const std::string& text) {
  Documents documents;
  Mistakes mistakes;
  documents.substitute("stored", text);
  const auto holds = [&](const char* line_end) { return text.find(line_end) != std::string::npos; };
  if (documents.open("stored", mistakes) && !holds("\u0085") && !holds("\u2028") &&
      !holds("\u2029")) {
    return text;
  }
  try {
    YAML::Emitter emitter;
    emitter.SetOutputCharset(YAML::EscapeNonAscii);
    emitter << YAML::Load(text);
    return emitter.c_str();
  } catch (const YAML::Exception&) {
    return text;  // It is damaged, and loading it says where.
  }
}

}  // namespace orrery
