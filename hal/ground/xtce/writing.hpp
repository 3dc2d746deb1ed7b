#pragma once

#include <functional>
#include <map>
#include <set>

#include <pugixml.hpp>

#include "orrery/core/text.hpp"
#include "orrery/xtce/writer.hpp"

// What the parts of the writer share.
namespace orrery::xtce::writing {

using Xml = pugi::xml_node;

/// Thrown for what XTCE cannot say, or Yamcs would refuse or misread.
struct Unwritable {
  std::string cause;
};

inline void set(Xml /*element*/) {}

/// Gives it attributes: a name, its value, and so on.
template <class T>
void set(Xml element, const char* name, const T& value, const auto&... more) {
  if constexpr (std::is_floating_point_v<T>) {
    element.append_attribute(name) = format_real(value).c_str();
  } else if constexpr (std::is_integral_v<T>) {
    element.append_attribute(name) = value;
  } else {
    element.append_attribute(name) = printable(value).c_str();
  }
  set(element, more...);
}

Xml add(Xml parent, const char* tag, const auto&... attributes) {
  const auto element = parent.append_child(tag);
  set(element, attributes...);
  return element;
}

void add_text(Xml parent, const char* tag, std::string_view text);

/// To tell whether two elements are alike.
std::string text_of(Xml element);

/// Names that are legal and differ from each other.
class NameSet {
 public:
  /// No other name is changed into this one.
  void reserve(const std::string& name) { reserved_.insert(name); }

  /// That name, with `_` for each character that is not legal, and a number if it is taken.
  std::string claim(const std::string& name);

 private:
  std::set<std::string> reserved_;
  std::set<std::string> claimed_;
  std::map<std::string, std::size_t> clashes_;
};

/// Gives an element its name and description, and its own name as an alias if that differs.
void describe(Xml element, const std::string& name, const std::string& own_name,
              const std::string& description);

/// The name of a parameter or an argument that is referred to. It may throw Unwritable.
using NameOf = std::function<std::string(const mission::Reference&)>;

/// Into an element such as RestrictionCriteria.
void write_criteria(Xml holder, const mission::Criteria& criteria,
                    const mission::Database& database, const NameOf& name_of);

/// Into an element such as Count. Yamcs takes no argument's raw value, so that has to be its value.
void write_amount(Xml holder, const mission::Amount& amount, mission::Direction direction,
                  const NameOf& name_of);

/// Into an entry, unless it just follows the one before.
void write_location(Xml entry, mission::Entry::Origin origin, const mission::Amount& offset);

/// Says whether a container is a space packet, if the database has said so.
void write_kind_of_header(Xml container, const mission::Database& database,
                          mission::ContainerId id);

/// Says that the CRC-16 of PUS follows a container.
void write_crc(Xml container);

/// As XTCE spells a value of that parameter.
std::string spell(const mission::Parameter& parameter, const mission::Datum& value);

void write_telemetry(const mission::Database& database, Xml section, Written& written);
void write_commands(const mission::Database& database, Xml section, Written& written);

}  // namespace orrery::xtce::writing
