#pragma once

#include <functional>
#include <map>
#include <unordered_set>

#include "orrery/mib/table.hpp"
#include "orrery/mission/database.hpp"
#include "orrery/mission/files.hpp"

namespace orrery::mib {

/// The tables, and the database that is being made of them.
class Draft {
 public:
  explicit Draft(const mission::Files& files);

  /// One that the folder lacks is empty.
  [[nodiscard]] const Table& operator[](std::string_view table) const { return tables_.at(table); }
  [[nodiscard]] mission::Database& database() { return database_; }

  mission::ParameterId add(mission::Parameter parameter);
  mission::ContainerId add(mission::Container container);

  /// An unsigned number of a header, or a key. A packet that is sent has the initial value.
  mission::ParameterId add_hidden(std::string name, std::int64_t bits, std::int64_t initial = 0);

  /// Counts rows, labels and points that are used. Many can share one, so a small MIB could
  /// otherwise fill the memory.
  void spend(std::size_t items);

  /// Lists it once.
  void note(const Mistake& flaw);

  /// Notes and returns the Mistake that `read` throws.
  std::optional<Mistake> attempt(const std::function<void()>& read);

 private:
  std::string path_;
  std::map<std::string_view, Table> tables_;
  mission::Database database_;
  std::unordered_set<std::string> noted_;
  std::size_t spent_ = 0;
};

/// For 1 to 63 bits.
inline std::int64_t most_in_bits(std::int64_t bits) {
  return std::numeric_limits<std::int64_t>::max() >> (63 - bits);
}

/// The parameter's raw value is that number.
mission::Comparison equals(mission::ParameterId parameter, std::int64_t raw);

/// At that bit of the packet.
mission::Entry placed(std::int64_t bit, decltype(mission::Entry::what) what);

mission::Entry::Constant constant_of(std::uint64_t raw, std::size_t bits);

/// What one row of vpd or cdf stands for.
struct Element {
  std::optional<mission::Entry> entry;
  mission::Amount count{};  ///< Of the group that follows it, if there is one.
};

/// A row's GRPSIZE makes a group of that many rows after it.
mission::Entry::Group nest(Table::Rows rows, const std::function<Element(const Row&)>& element_of,
                           std::size_t depth = 0);

}  // namespace orrery::mib
