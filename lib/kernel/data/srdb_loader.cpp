#include "orrery/data/srdb_loader.hpp"

#include <array>
#include <map>
#include <vector>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/calibration.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

/// In the order of Classification.
constexpr std::array<std::string_view, 2> classification_names{"TM", "TC"};

constexpr std::int64_t max_apid = 0x7FF;  // The field of a CCSDS packet has 11 bits.

enum class Layer : std::uint8_t { baseline, mission };

// Each of these readers leaves its field as it is where the node is absent.

void read_text(const Node& node, std::string& text) {
  text = node.is_null() ? "" : node.text().value_or(text);
}

template <class Number>
void read_number(const Node& node, Number& number,
                 std::int64_t most = std::numeric_limits<Number>::max()) {
  number = static_cast<Number>(node.integer(0, most).value_or(number));
}

void read_range(const Node& node, std::optional<ValidRange>& range) {
  if (!node) {
    return;
  }
  range.reset();
  if (node.is_null()) {
    return;
  }
  const auto ends = node.is_list() ? node.items() : std::vector<Node>();
  if (ends.size() != 2) {
    node.reject(fmt::format("expected two numbers, as [low, high]{}",
                            ends.size() > 2 ? "; write a decimal point, not a comma" : ""));
    return;
  }
  const auto low = ends[0].real();
  const auto high = ends[1].real();
  if (low && high && *low < *high) {
    range = {*low, *high};
  } else if (low && high) {
    node.reject(fmt::format("the low end {} must be less than the high end {}", format_real(*low),
                            format_real(*high)));
  }
}

void read_pus(const Node& node, std::optional<PusMapping>& pus) {
  if (node.is_null()) {
    pus.reset();
  } else if (node) {
    Mapping fields(node);
    const auto field = [&, is_new = !pus](std::string_view key) {
      return is_new ? fields.required(key) : fields.optional(key);
    };
    pus = pus.value_or(PusMapping{});
    read_number(field("apid"), pus->apid, max_apid);
    read_number(field("service"), pus->service);
    read_number(field("subservice"), pus->subservice);
    read_number(field("parameter_id"), pus->parameter_id);
  }
}

/// `2: pointing`, or `4..7: reserved`
void read_label(const std::string& key, const Node& node, Labels& labels) {
  const auto dots = key.find("..");
  const auto low = parse_integer(key.substr(0, dots));
  const auto high = dots == std::string::npos ? low : parse_integer(key.substr(dots + 2));
  if (!low || !high) {
    node.reject(
        "expected a whole number or a range before its label, as in {2: pointing, 4..7: spare}");
    return;
  }
  const auto written = node.text();
  if (!written) {
    return;
  }
  const std::string text(trimmed(*written));
  if (text.empty()) {
    node.reject("a label needs a text");
  } else if (parse_integer(text) || parse_real(text)) {
    node.reject(quoted(text) + " would be read as a number wherever it is typed; add a word to it");
  } else {
    node.accept(labels.add({*low, *high, text}));
  }
}

void read_value_labels(const Node& node, Labels& labels) {
  if (node) {
    labels = {};
  }
  for (const auto& [key, text] : Mapping(node).entries()) {
    read_label(key, text, labels);
  }
}

/// Builds an SRDB from all the baselines, and then the missions.
class SrdbReader {
 public:
  void read(const Node& root, Layer layer) {
    Mapping file(root);
    Mapping parameters(file.optional("parameters"));
    for (const auto& [name, node] : parameters.entries()) {
      if (claim(name, node, layer)) {
        srdb_.define(read_parameter(name, node, layer));
      }
    }
  }

  /// What a baseline that cannot be read would have defined is unknown, so no override is stray.
  void note_unreadable(Layer layer) { lacks_a_baseline_ |= layer == Layer::baseline; }

  Srdb finish() { return std::move(srdb_); }

 private:
  /// One layer may speak of a parameter only once, so the order of its files cannot matter.
  bool claim(const std::string& name, const Node& node, Layer layer) {
    if (trimmed(name).empty()) {
      node.reject("a parameter needs a name");
      return false;
    }
    const auto [first, is_new] = claims_.try_emplace({layer, name}, node.place());
    if (!is_new) {
      node.reject(fmt::format("already defined in a {} file, at {}:{}",
                              layer == Layer::baseline ? "baseline" : "mission",
                              printable(first->second.file), first->second.line));
    }
    return is_new;
  }

  [[nodiscard]] ParameterDefinition read_parameter(const std::string& name, const Node& node,
                                                   Layer layer) {
    const auto* baseline = srdb_.find(name);
    auto definition = baseline != nullptr ? *baseline : ParameterDefinition{.name = name};
    Mapping fields(node);
    bool is_new = baseline == nullptr;
    if (is_new && layer == Layer::mission && !fields.optional("dtype") &&
        !fields.optional("classification")) {
      reject_stray_override(name, node);
      is_new = false;
    }
    const auto essential = [&](std::string_view key) {
      return is_new ? fields.required(key) : fields.optional(key);
    };

    if (const auto type = essential("dtype").choice(value_type_names)) {
      definition.type = static_cast<ValueType>(*type);
    }
    const auto classification = essential("classification");
    if (const auto chosen = classification.choice(classification_names)) {
      definition.classification = static_cast<Classification>(*chosen);
      if (baseline != nullptr && definition.classification != baseline->classification) {
        classification.reject(
            "a mission may not change the classification that the baseline gives");
      }
    }
    read_text(fields.optional("description"), definition.description);
    read_text(fields.optional("unit"), definition.unit);
    read_text(fields.optional("domain"), definition.domain);
    read_text(fields.optional("model_id"), definition.model_id);
    read_range(fields.optional("valid_range"), definition.valid_range);
    read_pus(fields.optional("pus"), definition.pus);
    read_value_labels(fields.optional("labels"), definition.labels);
    read_raw_form(fields, definition);
    const bool has_labels = !definition.labels.empty();
    if (definition.type == ValueType::text &&
        (has_labels || definition.encoding || definition.calibration)) {
      node.reject("a string has no labels, raw_type or calibration");
    } else if (has_labels && definition.calibration) {
      node.reject("give labels or a calibration, not both; null removes the baseline's");
    }
    return definition;
  }

  /// An override of nothing is most often a misspelt name.
  void reject_stray_override(const std::string& name, const Node& node) {
    if (lacks_a_baseline_) {
      return;
    }
    if (++stray_overrides_ > Mistakes::limit + 1) {
      return;  // No more would be shown, and each is compared with every name.
    }
    Suggestion suggestion(name);
    for (const auto& [known, definition] : srdb_.definitions()) {
      suggestion.consider(known);
    }
    node.reject("is in no baseline, and a new parameter needs dtype and classification" +
                suggestion.hint());
  }

  Srdb srdb_;
  std::map<std::pair<Layer, std::string>, Place> claims_;
  std::size_t stray_overrides_ = 0;
  bool lacks_a_baseline_ = false;
};

}  // namespace

Srdb read_srdb(const Node& section, Documents& documents) {
  SrdbReader reader;
  const auto read_layer = [&](const Node& references, Layer layer) {
    for (const auto& reference : references.one_or_more()) {
      const auto path = reference.file();
      const auto files = path ? reference.accept(documents.files_at(*path)) : std::nullopt;
      if (!files) {
        reader.note_unreadable(layer);
      }
      for (const auto& file : files.value_or(std::vector<fs::path>())) {
        if (const auto root = documents.open(file, reference)) {
          reader.read(*root, layer);
        } else {
          reader.note_unreadable(layer);
        }
      }
    }
  };
  Mapping layers(section);
  read_layer(layers.optional("baseline"), Layer::baseline);
  read_layer(layers.optional("mission"), Layer::mission);
  return reader.finish();
}

Result<Srdb> load_srdb(std::span<const fs::path> baselines, std::span<const fs::path> missions) {
  Documents documents;
  Mistakes mistakes;
  SrdbReader reader;
  const auto read_layer = [&](std::span<const fs::path> paths, Layer layer) {
    for (const auto& path : paths) {
      const auto files = documents.files_at(path);
      if (!files) {
        mistakes.add({}, files.error().message);
        reader.note_unreadable(layer);
        continue;
      }
      for (const auto& file : *files) {
        if (const auto root = documents.open(file, mistakes)) {
          reader.read(*root, layer);
        } else {
          reader.note_unreadable(layer);
        }
      }
    }
  };
  read_layer(baselines, Layer::baseline);
  read_layer(missions, Layer::mission);
  if (mistakes.empty()) {
    return reader.finish();
  }
  std::string report;
  for (const auto& mistake : mistakes.sorted()) {
    report += (report.empty() ? "" : "\n") + mistake.describe();
  }
  return failure(report);
}

}  // namespace orrery
