#pragma once

#include "orrery/xtce/writing.hpp"

namespace orrery::xtce::writing {

/// As much of a parameter as can be written.
struct Writable {
  Writable(const mission::Parameter& whole, mission::Direction direction);

  /// Throws Unwritable if what is written does not have the value that is referred to.
  void check(const mission::Reference& reference) const;

  /// Its name ends in `_raw` if it has lost its calibration, and in `_bits` if its encoding.
  mission::Parameter parameter;
  std::string loss{};  ///< Why, if it has.
  bool has_raw_value = true;
};

/// Fills a ParameterTypeSet or an ArgumentTypeSet. Types that are alike are written once.
class TypeWriter {
 public:
  TypeWriter(const mission::Database& database, mission::Direction direction, Xml types,
             Written& written)
      : database_(database), direction_(direction), types_(types), written_(written) {}

  /// Gives a Parameter, an Argument or a Member its type and its initial value.
  void write(Xml variable, const char* attribute, const Writable& writable, const NameOf& name_of);

  /// The name of the type that `fill` makes of an element, or of one that is alike.
  std::string define(const char* tag, const std::string& user,
                     const std::function<void(Xml)>& fill);

  /// The arguments that follow are those of this telecommand.
  void begin_command(std::string name) { command_ = std::move(name); }

 private:
  [[nodiscard]] bool is_argument() const { return direction_ == mission::Direction::telecommand; }
  void note(const mission::Parameter& parameter, std::string_view what);

  void write_bytes(Xml type, const mission::Parameter& parameter, const NameOf& name_of) const;
  void write_number(Xml type, const mission::Parameter& parameter, const NameOf& name_of) const;
  void write_valid_range(Xml type, const mission::Parameter& parameter);
  void write_alarms(Xml type, const mission::Parameter& parameter, const NameOf& name_of);

  const mission::Database& database_;
  mission::Direction direction_;
  Xml types_;
  Written& written_;
  std::string command_;
  NameSet names_;
  std::map<std::string, std::string> known_;  ///< The names, by the text of a type without one.
  std::set<std::string> noted_;
};

}  // namespace orrery::xtce::writing
