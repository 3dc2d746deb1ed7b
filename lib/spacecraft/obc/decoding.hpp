#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "orrery/obc/outbox.hpp"

namespace orrery::obc {

/// What the ground has to know of the on-board parameters.
struct Dictionary {
  struct Entry {
    std::string name;
    ValueField field;
    Labels labels;
  };

  Dictionary(const Catalogue& catalogue);

  /// From the setup of a stream, and back.
  explicit Dictionary(std::string_view setup);
  [[nodiscard]] std::string setup() const;

  std::map<std::uint16_t, Entry> entries;
};

/// A report as the ground reads it.
struct Decoded {
  pus::TelemetryHeader header;
  std::string_view name;
  std::vector<std::pair<std::string, Value>> fields;
  std::map<std::string, std::string> labels{};  ///< Of the parameters whose value has one.
};

/// It allocates, so it is not for the scheduler thread. What it cannot read, it leaves out.
Decoded decode_report(const Report& report, const Dictionary& dictionary);

}  // namespace orrery::obc
