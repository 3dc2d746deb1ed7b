#pragma once

#include <map>

#include "orrery/mission/database.hpp"
#include "orrery/xtce/element.hpp"

namespace orrery::xtce {

class Draft;

/// A parameter's or an argument's type, as far as it refers to no parameter.
struct DataType {
  enum class Form : std::uint8_t { scalar, aggregate, array };

  /// The nearest in the lineage, or none.
  [[nodiscard]] Element child(std::string_view tags) const;
  /// The nearest of the lineage with that attribute, or none.
  [[nodiscard]] Element giving(const char* attribute) const;

  std::vector<Element> lineage;  ///< It, its baseType, and so on.
  std::size_t weight = 0;        ///< Of them all.
  Form form = Form::scalar;
  std::optional<Mistake> flaw{};  ///< Nothing else is known of it.

  mission::Parameter pattern{};  ///< What each parameter of a scalar type begins as.
  Element encoding{};            ///< None if no packet can carry it.
  bool is_opaque = false;        ///< It is a blob only because its encoding is not supported.
  bool is_crc = false;           ///< Its encoding says that it is the CRC of PUS.
  /// The raw values of each label.
  std::multimap<std::string, std::pair<std::int64_t, std::int64_t>, std::less<>> labelled{};
};

/// The type that an attribute refers to. Each is read once.
const DataType& type_named(Draft& draft, Element from, const char* attribute, bool is_argument);

/// A value as the file writes it: a label, a number, a text, or a blob in hexadecimal.
struct Literal {
  mission::Datum datum;
  bool is_raw = false;
};

Literal read_literal(const DataType& type, Element where, std::string_view text, bool is_raw);

}  // namespace orrery::xtce
