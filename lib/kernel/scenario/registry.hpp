#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/core/labels.hpp"
#include "orrery/sim/assembly.hpp"
#include "orrery/sim/model_adapter.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/sim/sync_protocol.hpp"
#include "orrery/sim/tick_source.hpp"

namespace orrery {

class Bus;
struct BusKeys;
struct Method;
struct StreamCodec;

/// All that this build has beyond the kernel: what a scenario can name, what a run file can hold,
/// and what the socket can be asked. Each reader reads its own keys, and gives null after a
/// mistake.
struct Registry {
  /// `labels` has the SRDB's, for start values. It is slow at first, so it is asked only if need
  /// be.
  using ReadModel = std::unique_ptr<ModelAdapter> (*)(const std::string& id, Mapping& entry,
                                                      const LabelSource& labels);
  using ReadBus = std::unique_ptr<Bus> (*)(BusKeys& keys);
  using ReadSyncProtocol = std::unique_ptr<SyncProtocol> (*)(Mapping& bench, const Session&);
  using ReadTickSource = std::unique_ptr<TickSource> (*)(Mapping& bench);

  template <class Reader>
  struct Entry {
    std::string_view name;
    Reader read;
    /// Its keys that a checkpoint does not compare, unless they hold a mapping.
    std::vector<std::string_view> passed_over{};
  };

  /// A top-level key, such as `peers`. Its reader is called whether or not the key is there.
  struct Part {
    std::string_view name;
    void (*read)(const Node& node, const Node& bench, Assembly& assembly);
    /// Whether `bench` has a key of the same name, which the reader gets as `bench`.
    bool has_bench_key = true;
    /// Whether a checkpoint fits only a scenario that says the same under this key.
    bool is_compared = true;
    std::vector<std::string_view> passed_over{};  ///< As in an Entry.
  };

  /// Built-in equipment, chosen by `model: NAME`.
  std::vector<Entry<ReadModel>> models;

  /// Other kinds of equipment, chosen by the presence of a key such as `library`.
  std::vector<Entry<ReadModel>> model_keys;

  /// Chosen by the `type` of an item of `buses`.
  std::vector<Entry<ReadBus>> bus_types;

  /// Chosen by `bench.tick`. The first is the default.
  std::vector<Entry<ReadTickSource>> tick_sources;

  /// Chosen by `bench.sync`. The first is the default.
  std::vector<Entry<ReadSyncProtocol>> sync_protocols;

  /// In the order in which they are read.
  std::vector<Part> parts;

  /// They read the streams of a run file.
  std::vector<const StreamCodec*> codecs;

  /// The socket's methods beyond the server's own.
  std::vector<std::vector<Method> (*)()> methods;

  /// The hash that a run file would record for a model's file. Empty if it cannot be read.
  std::string (*hash_of_ingredient)(const std::filesystem::path& file) = nullptr;
};

/// Adds one bus, link or processor to a registry.
using Module = void (*)(Registry& registry);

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
