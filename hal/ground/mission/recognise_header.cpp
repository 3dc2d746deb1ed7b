// is_space_packet() of contents.hpp: whether a link may fill in a length and a sequence count.

#include <algorithm>
#include <cstring>

#include "orrery/mission/contents.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/mission/values.hpp"

namespace orrery::mission {
namespace {

/// What a database says of the first six bytes of a container.
class FirstBytes {
 public:
  FirstBytes(const Database& database, ContainerId container)
      : database_(database),
        container_(container),
        spots_(spots_of(database, container, header_entries)) {
    const auto fixed = fixed_values_of(database, container, spots_);
    std::erase_if(spots_, [](const Spot& spot) {
      return !spot.start || spot.is_optional || spot.is_list ||
             *spot.start >= 8 * space_packet::header_size;
    });
    for (const auto& spot : spots_) {
      if (const auto* constant = std::get_if<Entry::Constant>(&spot.entry->what)) {
        for_each_byte(*constant, *spot.start, [this](const BitField& place, std::uint64_t bits) {
          fix(place, bits);
          return true;
        });
      } else if (const auto* id = spot.parameter()) {
        const auto& parameter = database[*id];
        const auto found = fixed.find(*id);
        const bool is_default = parameter.initial && *spot.start < space_packet::length.start;
        const auto bits =
            found != fixed.end()
                ? only_bits_for(parameter, found->second.is_raw, *found->second.value)
            : is_default ? only_bits_for(parameter, parameter.is_initial_raw, *parameter.initial)
                         : std::nullopt;
        if (bits) {
          fix({*spot.start, parameter.encoding.width, parameter.order}, *bits);
        }
      }
    }
  }

  [[nodiscard]] bool have_fields_of_header() const {
    return (at(space_packet::apid) != nullptr || at(space_packet::sequence) != nullptr) &&
           at(space_packet::length) != nullptr;
  }

  [[nodiscard]] bool have_values_of_header() const {
    return fixed_at(space_packet::version) == 0 &&
           fixed_at(space_packet::flags) == space_packet::unsegmented &&
           space_packet::sequence.get({bits_.data(), bits_.size()}) == 0 && can_be_length();
  }

  /// As cFS has it. Any packet may begin with three words, so the first must be of the right type
  /// and announce a secondary header, and the last must be called a length.
  [[nodiscard]] bool are_three_words() const {
    const auto* length = free_word_at(space_packet::length.start);
    const auto first_bits = database_[container_].direction == Direction::telemetry ? 1U : 3U;
    return fixed_at({0, space_packet::apid.start}) == first_bits &&
           free_word_at(space_packet::flags.start) != nullptr && length != nullptr &&
           strcasestr(length->name.c_str(), "len") != nullptr;
  }

 private:
  void fix(const BitField& place, std::uint64_t bits) {
    if (place.start < 8 * space_packet::header_size) {
      place.put(place.mask(), mask_);
      place.put(bits, bits_);
    }
  }

  [[nodiscard]] std::optional<std::uint64_t> fixed_at(const BitField& place) const {
    return place.get({mask_.data(), mask_.size()}) == place.mask()
               ? std::optional(place.get({bits_.data(), bits_.size()}))
               : std::nullopt;
  }

  [[nodiscard]] const Spot* at(const BitField& place) const {
    const auto found =
        std::ranges::find_if(spots_, [&](const Spot& spot) { return spot.is_at(place); });
    return found != spots_.end() ? &*found : nullptr;
  }

  [[nodiscard]] const Parameter* free_word_at(std::size_t start) const {
    const auto* spot = at({start, 16});
    if (spot == nullptr || spot->parameter() == nullptr || fixed_at({start, 16})) {
      return nullptr;
    }
    const auto& word = database_[*spot->parameter()];
    const bool is_plain = word.kind == Parameter::Kind::number && word.labels.empty() &&
                          word.order == std::endian::big && word.encoding.is_plain() &&
                          word.encoding.kind == Encoding::Kind::unsigned_integer;
    return is_plain ? &word : nullptr;
  }

  /// It is free, or zero, or right with or without a CRC.
  [[nodiscard]] bool can_be_length() const {
    const auto length = fixed_at(space_packet::length);
    if (!length || length == 0) {
      return length || free_word_at(space_packet::length.start) != nullptr;
    }
    std::size_t end = 0;
    for (const auto& spot : spots_of(database_, container_)) {
      if (!spot.start || !spot.bits || !spot.counts.empty() || spot.is_optional) {
        return false;
      }
      end = std::max(end, *spot.start + *spot.bits * spot.times);
    }
    const auto stated = space_packet::header_size + 1 + *length;
    return stated == (end + 7) / 8 || stated == (end + 7) / 8 + 2;
  }

  /// With room for a number that begins in the header.
  using Bytes = std::array<char, space_packet::header_size + sizeof(std::uint64_t)>;

  const Database& database_;
  ContainerId container_;
  std::vector<Spot> spots_;
  Bytes mask_{};
  Bytes bits_{};
};

}  // namespace

std::optional<bool> said_to_be_space_packet(const Database& database, ContainerId container) {
  const auto& own = database[container];
  return own.is_space_packet || !own.base ? own.is_space_packet
                                          : said_to_be_space_packet(database, *own.base);
}

bool is_space_packet(const Database& database, ContainerId container) {
  if (const auto said = said_to_be_space_packet(database, container)) {
    return *said;
  }
  const FirstBytes first(database, container);
  return first.have_fields_of_header() || first.have_values_of_header() || first.are_three_words();
}

}  // namespace orrery::mission
