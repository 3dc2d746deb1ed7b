#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"
#include "orrery/sim/model_adapter.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/sim/sync_protocol.hpp"
#include "orrery/sim/tick_source.hpp"

namespace orrery {

/// All that a scenario can name. Each entry reads its own keys, and gives null after a mistake.
struct Registry {
  using ReadModel = std::unique_ptr<ModelAdapter> (*)(const std::string& id, Mapping& entry);
  using ReadSyncProtocol = std::unique_ptr<SyncProtocol> (*)(Mapping& bench, const Session&);
  using ReadTickSource = std::unique_ptr<TickSource> (*)(Mapping& bench);

  template <class Reader>
  struct Entry {
    std::string_view name;
    Reader read;
  };

  /// A top-level key, such as `buses`. Its reader is called whether or not the key is there.
  struct Part {
    std::string_view name;
    void (*read)(const Node& node, const Node& bench, Assembly& assembly);
    /// Whether `bench` has a key of the same name, which the reader gets as `bench`.
    bool has_bench_key = true;
  };

  /// Built-in equipment, chosen by `model: NAME`.
  std::vector<Entry<ReadModel>> models;

  /// Other kinds of equipment, chosen by the presence of a key such as `library`.
  std::vector<Entry<ReadModel>> model_keys;

  /// Chosen by `bench.tick`. The first is the default.
  std::vector<Entry<ReadTickSource>> tick_sources;

  /// Chosen by `bench.sync`. The first is the default.
  std::vector<Entry<ReadSyncProtocol>> sync_protocols;

  /// In the order in which they are read.
  std::vector<Part> parts;

  /// The hash that a run file would record for a model's file. Empty if it cannot be read.
  std::string (*hash_of_ingredient)(const std::filesystem::path& file) = nullptr;
};

template <class Reader>
std::vector<std::string_view> names_of(const std::vector<Registry::Entry<Reader>>& entries) {
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) {
    names.push_back(entry.name);
  }
  return names;
}

}  // namespace orrery
