#pragma once

// What has to hold of a mission's database, whichever format it was read from.

#include "fuzz/targets/target.hpp"
#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/decoder.hpp"
#include "orrery/mission/encoder.hpp"

namespace orrery::fuzz {

/// An input is a database, and then after a zero byte a packet.
inline std::pair<std::string_view, std::string_view> database_and_packet(std::string_view input) {
  const auto zero = std::min(input.find('\0'), input.size());
  return {input.substr(0, zero), input.substr(std::min(zero + 1, input.size()))};
}

/// Returns its values, as a user would type them.
inline mission::Arguments decode_all(const mission::Database& database, mission::Decoder& decoder,
                                     std::string_view packet) {
  // A copy of its own size, so that a sanitizer sees a read beyond it.
  const std::vector<char> bytes(packet.begin(), packet.end());
  std::ignore = decoder.measure({bytes.data(), bytes.size()});
  const auto decoded = decoder.decode({bytes.data(), bytes.size()});
  require(decoded.bits <= 8 * packet.size(), "no more is read than there is");
  require((decoded.outcome == mission::Outcome::unsupported) == (decoded.flaw != nullptr),
          "what is not supported is named");
  mission::Arguments values;
  for (const auto& reading : decoded.readings) {
    const auto& parameter = database[reading.parameter];
    const bool is_number = parameter.kind <= mission::Parameter::Kind::flag;
    require(
        reading.start + (is_number ? parameter.encoding.width : reading.raw) <= 8 * packet.size(),
        "a value lies in its packet");
    std::ignore = decoder.broken_limit(reading);
    const auto value = decoder.value_of(reading);
    values[parameter.name].push_back(value ? format_real(real_of(*value))
                                           : std::string(decoder.bytes_of(reading)));
  }
  return values;
}

/// Decodes the packet, and makes the first few kinds of packet with its values, to decode those.
inline void use_database(const mission::Database& database, mission::Direction direction,
                         std::string_view packet) {
  constexpr std::size_t most_kinds = 6;
  mission::Decoder decoder(database, {.direction = direction});
  const auto values = decode_all(database, decoder, packet);
  auto kinds = packets_of(database, direction);
  kinds.resize(std::min(kinds.size(), most_kinds));
  for (const auto kind : kinds) {
    mission::Arguments arguments;
    for (const auto& field : fields_of(database, kind)) {
      const auto found = values.find(field.name);
      if (!field.is_fixed) {
        arguments[field.name] = found != values.end() ? found->second : Inputs{"01"};
      }
    }
    if (auto made = encode_command(database, kind, arguments)) {
      const auto size = made->size();
      made->resize(size + 2);
      made->resize(finish(*made, size, finish_of(database, kind)));
      decode_all(database, decoder, *made);
    } else {
      require(is_utf8(made.error().message),
              "a refusal is text: " + printable(made.error().message));
    }
  }
}

/// Whether it was read without a flaw.
inline bool try_database(const tl::expected<mission::Database, Mistake>& database,
                         std::string_view packet) {
  for (const auto& flaw : database ? database->flaws : std::vector{database.error()}) {
    require(is_utf8(flaw.describe()), "a flaw is text: " + printable(flaw.message));
    require(!flaw.place.file.empty(), "a flaw names its file: " + flaw.message);
  }
  if (database) {
    use_database(*database, mission::Direction::telemetry, packet);
    use_database(*database, mission::Direction::telecommand, packet);
  }
  return database && database->flaws.empty();
}

}  // namespace orrery::fuzz
