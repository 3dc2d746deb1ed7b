#pragma once

#include <gmock/gmock.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/decoder.hpp"
#include "orrery/mission/encoder.hpp"

namespace orrery::mission {

using Kind = Encoding::Kind;
using Origin = Entry::Origin;
using Relation = Comparison::Operator;
using testing::HasSubstr;

inline std::string from_hex(std::string_view text) {
  const auto bytes = or_throw(parse_hex(text, SIZE_MAX));
  return {bytes.begin(), bytes.end()};
}

inline std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return text;
}

inline Criteria when(ParameterId parameter, std::int64_t value,
                     Relation relation = Relation::equal) {
  return {.comparisons = {{{parameter}, relation, Datum(Number(value))}}};
}

inline Amount by(ParameterId parameter, double slope = 1, std::int64_t constant = 0) {
  return {constant, Reference{parameter}, slope};
}

inline Entry constant(std::string_view hex) {
  return {Entry::Constant{from_hex(hex), 4 * hex.size()}};
}

/// A database that a test builds by hand.
class Workbench : public testing::Test {
 protected:
  ParameterId number(std::string name, unsigned width = 8, Kind kind = Kind::unsigned_integer) {
    return database.add(Parameter{.name = std::move(name), .encoding = {kind, width}});
  }

  ParameterId bytes(std::string name, Parameter::Kind kind, Extent extent) {
    return database.add(
        Parameter{.name = std::move(name), .kind = kind, .extent = std::move(extent)});
  }

  ContainerId container(std::string name, std::vector<Entry> entries,
                        std::optional<ContainerId> base = {}, Criteria criteria = {}) {
    return database.add(Container{.name = std::move(name),
                                  .base = base,
                                  .criteria = std::move(criteria),
                                  .entries = std::move(entries)});
  }

  ContainerId abstract(std::vector<Entry> entries) {
    return database.add(
        Container{.name = "Base", .is_abstract = true, .entries = std::move(entries)});
  }

  /// The header of a space packet, which shows only its APID.
  ContainerId space_header(ParameterId apid) {
    return abstract({{Entry::Constant{"", 5}}, {apid}, constant("c000"), constant("0000")});
  }

  Parameter& edit(ParameterId id) { return database.parameters[index_of(id)]; }
  Container& edit(ContainerId id) { return database.containers[index_of(id)]; }

  Decoder& decoder() {
    if (!decoder_) {
      settle(database);
      decoder_.emplace(database, options);
    }
    return *decoder_;
  }

  /// "whole Status: mode=1 speed=2.5"
  std::string decode(std::string_view hex) {
    const auto packet = from_hex(hex);
    const auto decoded = decoder().decode(packet);
    std::string text(outcome_names.at(index_of(decoded.outcome)));
    text += decoded.container ? " " + database[*decoded.container].name + ":" : ":";
    for (const auto& reading : decoded.readings) {
      const auto& parameter = database[reading.parameter];
      const auto value = decoder().value_of(reading);
      text += " " + parameter.name + "=";
      text += parameter.kind == Parameter::Kind::text   ? std::string(decoder().bytes_of(reading))
              : parameter.kind == Parameter::Kind::blob ? to_hex(decoder().bytes_of(reading))
              : value                                   ? format_real(real_of(*value))
                                                        : "?";
    }
    return text;
  }

  /// Its bytes, or the error.
  std::string encode(ContainerId command, const Arguments& arguments = {}) {
    const auto packet = encode_command(database, command, arguments);
    return packet ? to_hex(*packet) : packet.error().message;
  }

  Database database;
  Decoder::Options options;

 private:
  std::optional<Decoder> decoder_;
};

}  // namespace orrery::mission
