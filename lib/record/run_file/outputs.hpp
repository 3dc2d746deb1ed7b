#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/run_file/run_reader.hpp"
#include "orrery/sim/simulation_master.hpp"

// What a digest does not cover: which output each of its words is, and what the outputs became
// after the last tick.
namespace orrery {

std::vector<RecordedOutput> outputs_of(const SimulationMaster& master);

/// The port's own name if `name` is `EQUIPMENT.PORT`, as for an input that shares its name; or else
/// empty. A file of format 1 lists no port in that way.
std::string port_in_qualified(const std::string& name, const std::string& model_id);

/// By name: the run's outputs, and whatever else it has sampled.
std::map<std::string, RecordedOutput> described_ports(const RunInfo& run);

/// The values with which a run ended, from its summary. A run that crashed has none.
class FinalValues {
 public:
  explicit FinalValues(const RunInfo& run);

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// Null if there is no such name.
  [[nodiscard]] const std::string* model_of(const std::string& name) const;

  /// Nothing if there is no such name. `type` is a name of one, and empty if that is not known.
  [[nodiscard]] std::optional<Value> value(const std::string& name, std::string_view type) const;

  /// Each port once, with neither type nor unit.
  [[nodiscard]] std::vector<RecordedOutput> ports() const;

  /// As a summary would give it back. JSON does not keep bytes that are not UTF-8.
  [[nodiscard]] static Value as_summarised(const Value& value);

 private:
  struct Entry {
    Value value;
    std::string model_id;
  };

  std::map<std::string, Entry> entries_;
};

struct OutputChange {
  std::string sentence;
  std::vector<std::string> models;  ///< The present one, and the recorded one if that is another.
};

/// The first output of the master whose name, type, unit, model or place is not what it was; or
/// else a model that has come or gone.
std::optional<OutputChange> find_output_change(const RunInfo& run, const SimulationMaster& master);

}  // namespace orrery
