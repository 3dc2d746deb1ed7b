#include "orrery/mission/encoder.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "orrery/core/crc.hpp"
#include "orrery/core/text.hpp"
#include "orrery/mission/charset.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/mission/walk.hpp"

namespace orrery::mission {
namespace {

using Given = Encoder::Source::Given;

Given given_of(const Datum& datum, bool is_raw) noexcept {
  if (const auto* number = std::get_if<Number>(&datum)) {
    return {*number, is_raw};
  }
  return {std::string_view(*std::get_if<std::string>(&datum)), is_raw};
}

Fit<std::uint64_t> bits_of_given(const Parameter& parameter, const Encoding& encoding,
                                 const Given& given) noexcept {
  if (const auto* bits = std::get_if<Encoder::Source::Bits>(&given.value)) {
    return {std::min(bits->raw, encoding.mask()), bits->raw <= encoding.mask()};
  }
  const auto* number = std::get_if<Number>(&given.value);
  if (number == nullptr || (!given.is_raw && parameter.calibration_flaw)) {
    return {0, false};
  }
  return given.is_raw ? encoding.encode_raw(*number) : encoding.encode(*number);
}

/// Both what is asked for and what is sent, which is rounded.
bool is_valid(const Parameter& parameter, const Encoding& encoding, const Given& given,
              std::uint64_t raw) noexcept {
  const auto* number = std::get_if<Number>(&given.value);
  const auto has_it = [&](const Range& range) {
    return is_within(range, encoding, false, real_of(*number));
  };
  return is_in_range(parameter, encoding, raw) &&
         (parameter.valid.empty() || parameter.are_valid_raw || number == nullptr || given.is_raw ||
          std::ranges::any_of(parameter.valid, has_it));
}

}  // namespace

struct Encoder::State : Walk<State> {
  State(const Database& described, ContainerId container, const std::vector<Spot>& spots)
      : Walk(described) {
    std::size_t most_values = 0;
    for (const auto id : lineage_of(database, container)) {
      const auto& criteria = database[id].criteria;
      const bool is_met = for_each_equality(criteria, [](auto&&... /*equality*/) {});
      if (!is_met) {
        plan.values().watch(criteria);
      }
      lineage_.push_back({&plan.add(id), is_met ? nullptr : &criteria});
      most_values = std::min(most_values + lineage_.back().block->most_values, max_values);
    }
    std::set<ParameterId> choosers;
    for (const auto& spot : spots) {
      has_tail_ |= spot.is_from_end;
      if (const auto* id = spot.parameter()) {
        members_[*id];
        explain_amounts(database[*id], spot);
        if (database[*id].charset != Charset::utf8) {
          converted_.resize(Database::max_packet_size);
        }
        for (const auto& context : database[*id].contexts) {
          for_each_reference(context.criteria,
                             [&](Reference by) { choosers.insert(by.parameter); });
        }
      }
    }
    for (const auto id : plan.values().watched()) {
      if (choosers.contains(id) || !members_.contains(id)) {
        asked_first_.push_back(id);
      }
    }
    for (const auto& [id, fixed] : fixed_values_of(database, container, spots)) {
      members_[id].fixed = given_of(*fixed.value, fixed.is_raw);
    }
    for (const auto id : asked_first_) {
      members_[id];
    }
    keys_.reserve(spots.size());
    most_changes_ = most_values + asked_first_.size();
    plan.values().reserve(plan.values().watched().empty() ? 0 : most_changes_);
  }

  Attempt<std::size_t> encode(Source& source, std::span<char> room) noexcept {
    start(source, room);
    bool goes_on = true;
    for (const auto& [block, unmet] : lineage_) {
      if (goes_on && unmet != nullptr && !plan.values().hold(*unmet, true)) {
        return refusal("its values do not meet the criteria that the database has for it");
      }
      goes_on = goes_on && walk(block->steps);
    }
    for (auto level = lineage_.rbegin(); level != lineage_.rend(); ++level) {
      goes_on = goes_on && walk(level->block->closing);
    }
    const auto head = static_cast<std::size_t>(cursor.end + 7) / 8;
    const auto tail = static_cast<std::size_t>(cursor.tail + 7) / 8;
    if (!goes_on || head + tail > room_.size()) {
      const auto cause = excesses_.find(last_dynamic);
      return refusal(!goes_on && halt == Halt::flaw ? std::string_view(flaw->message)
                     : cause != excesses_.end()
                         ? std::string_view(cause->second)
                         : "it is too long for a packet, or a place in it is negative");
    }
    clear_up_to(cursor.end);
    for (const auto& [place, raw] : keys_) {
      place.put(raw, room_);
    }
    std::memmove(room_.data() + head, room_.data() + room_.size() - tail, tail);
    return head + tail;
  }

 private:
  friend Walk;

  struct Level {
    const Block* block;
    const Criteria* unmet;  ///< Its criteria, if the fixed values are not all that they ask for.
  };

  struct Member {
    std::optional<Given> fixed{};
    std::size_t items = 0;
  };

  void explain_amounts(const Parameter& parameter, const Spot& spot) {
    const auto explain = [&](const Amount& amount, std::string_view what) {
      if (amount.value) {
        excesses_.try_emplace(
            &amount, fmt::format("{} makes the {} of {} negative, or too large for a packet",
                                 quoted(database[amount.value->parameter].name), what,
                                 quoted(parameter.name)));
      }
    };
    if (parameter.extent.bits) {
      explain(*parameter.extent.bits, "size");
    }
    for (const auto* count : spot.counts) {
      explain(*count, "count");
    }
    explain(spot.entry->offset, "offset");
  }

  void start(Source& source, std::span<char> room) noexcept {
    begin();
    last_dynamic = nullptr;
    source_ = &source;
    room_ = room.first(std::min(room.size(), Database::max_packet_size - 2));  // Less a CRC.
    limit = 8 * std::ssize(room_);
    cleared_ = 0;
    // Entries from the end are written at the end of the room, and moved up later.
    clear_up_to(has_tail_ ? limit : 0);
    keys_.clear();
    plan.values().undo(0);
    for (auto& [id, member] : members_) {
      member.items = 0;
    }
    for (const auto id : asked_first_) {
      const auto& parameter = database[id];
      if (const auto given = ask(id, members_.find(id)->second)) {
        const auto* bytes = std::get_if<std::string_view>(&given->value);
        remember(id, bytes != nullptr ? Values::digest_of(*bytes)
                                      : bits_of_given(parameter, parameter.encoding, *given).value);
      }
    }
  }

  std::optional<Given> ask(ParameterId id, const Member& member) noexcept {
    const auto& parameter = database[id];
    auto given =
        member.fixed || parameter.is_hidden ? member.fixed : source_->value(id, member.items);
    return given || !parameter.initial ? given
                                       : given_of(*parameter.initial, parameter.is_initial_raw);
  }

  void remember(ParameterId id, std::uint64_t raw, std::uint32_t context = 0) noexcept {
    if (const auto slot = plan.values().slot_of(id); slot != Values::Slot::none) {
      plan.values().set(slot, raw, context);
    }
  }

  void clear_up_to(std::int64_t bit) noexcept {
    const auto end = std::max(cleared_, static_cast<std::size_t>(bit + 7) / 8);
    std::fill(room_.data() + std::exchange(cleared_, end), room_.data() + end, 0);
  }

  std::optional<std::size_t> make_room(std::int64_t bits) noexcept {
    const auto first = claim(bits);
    clear_up_to(first ? cursor.next : 0);
    return first;
  }

  static bool take(const Run& /*run*/, std::int64_t /*container_start*/) noexcept { return false; }

  bool take(const Entry::Constant& constant) noexcept {
    const auto first =
        make_room(static_cast<std::int64_t>(std::min<std::size_t>(constant.bits, INT32_MAX)));
    return first && spend(constant.bits / 8) &&
           for_each_byte(constant, *first, [this](const BitField& place, std::uint64_t bits) {
             place.put(bits, room_);
             return true;
           });
  }

  bool take(ParameterId id) noexcept {
    if (plan.values().mark() >= most_changes_) {
      halt = Halt::out_of_bits;
      return false;
    }
    auto& member = members_.find(id)->second;
    const auto given = ask(id, member);
    const auto fits =
        has_bytes(database[id]) ? put_bytes(id, given) : put_number(id, given, member);
    if (fits && !*fits) {
      source_->note_misfit(id, member.items);
    }
    ++member.items;
    return fits.has_value();
  }

  // These return whether the value fits, or nothing if the walk cannot go on.

  std::optional<bool> put_number(ParameterId id, const std::optional<Given>& given,
                                 const Member& member) noexcept {
    const auto& parameter = database[id];
    const auto first = make_room(parameter.encoding.width);
    if (!first) {
      return std::nullopt;
    }
    const BitField place{*first, parameter.encoding.width, parameter.order};
    const auto context = plan.values().context_of(parameter);
    if (!given) {  // Its bits are zero, unless another entry shares them.
      remember(id, place.get({room_.data(), room_.size()}), context);
      return true;
    }
    const auto& encoding = encoding_in(parameter, context);
    const auto [raw, fits] = bits_of_given(parameter, encoding, *given);
    place.put(raw, room_);
    remember(id, raw, context);
    if (member.fixed && member.items == 0) {
      keys_.emplace_back(place, raw);
    }
    return fits && (member.fixed || is_valid(parameter, encoding, *given, raw));
  }

  std::optional<bool> put_bytes(ParameterId id, const std::optional<Given>& given) noexcept {
    const auto& parameter = database[id];
    const auto& [size, prefix_bits, own_terminator] = parameter.extent;
    const auto* all = given ? std::get_if<std::string_view>(&given->value) : nullptr;
    const auto terminator = prefix_bits > 0 ? "" : std::string_view(own_terminator);
    const auto [whole, is_spelt] =
        to_charset(parameter.charset, all != nullptr ? *all : "", converted_);
    auto bytes = whole.substr(0, parameter.max_bytes);
    bytes = bytes.substr(0, find_terminator(bytes, terminator).value_or(bytes.size()));
    if (prefix_bits > 0) {
      bytes = bytes.substr(0, BitField{0, prefix_bits}.mask());
    }
    const auto bits =
        size ? amount_of(*size) : prefix_bits + 8 * (std::ssize(bytes) + std::ssize(terminator));
    const auto first = bits ? make_room(*bits) : std::nullopt;
    if (!first || !spend(static_cast<std::size_t>(*bits) / 8)) {
      return std::nullopt;
    }
    if (*bits < prefix_bits) {
      return false;
    }
    auto left = static_cast<std::size_t>(*bits) - prefix_bits;
    const bool is_bare = prefix_bits == 0 && terminator.empty();
    const bool is_text = parameter.kind == Parameter::Kind::text;
    const auto capacity = is_bare ? (left + 7) / 8 : left / 8;
    bytes = is_text && parameter.charset == Charset::utf8
                ? fitted(whole, std::min(bytes.size(), capacity))
                : bytes.substr(0, capacity - capacity % unit_of(parameter.charset));
    bool fits = !given || (all != nullptr && is_spelt && bytes.size() == whole.size() &&
                           (is_text || !is_bare || bytes.size() == capacity));
    if (prefix_bits > 0) {
      BitField{*first, prefix_bits, parameter.order}.put(bytes.size(), room_);
    }
    auto next = *first + prefix_bits;
    for (const auto part : {bytes, terminator}) {
      for (const auto byte : part.substr(0, (left + 7) / 8)) {
        // Bits that do not fill a byte are the first of bare bytes, and otherwise the last.
        const BitField place{next, static_cast<unsigned>(is_bare ? (left - 1) % 8 + 1
                                                                 : std::min<std::size_t>(left, 8))};
        fits &= static_cast<std::uint8_t>(byte) <= place.mask();
        place.put(static_cast<std::uint8_t>(byte), room_);
        next = place.end();
        left -= place.width;
      }
    }
    remember(id, Values::digest_of(fits && given ? *all : bytes));
    return fits;
  }

  std::vector<Level> lineage_;
  std::unordered_map<ParameterId, Member> members_;
  std::vector<ParameterId> asked_first_;
  std::map<const Amount*, std::string> excesses_;  ///< What to say if one cannot be obeyed.
  std::size_t most_changes_ = 0;
  bool has_tail_ = false;
  std::vector<char> converted_;  ///< For a text in another character set.

  Source* source_ = nullptr;
  std::span<char> room_;
  std::size_t cleared_ = 0;  ///< The bytes of the room that have been set to zero.
  /// Fixed values are written once more at the end, over any other entry that shares their bits.
  std::vector<std::pair<BitField, std::uint64_t>> keys_;
};

Result<Encoder> Encoder::make(const Database& database, ContainerId container,
                              std::optional<PacketCrc> crc) {
  const auto refuse = [&](const Mistake& cause) {
    return failure(
        fmt::format("{} cannot be sent: {}", quoted(database[container].name), cause.describe()));
  };
  for (const auto id : lineage_of(database, container)) {
    if (const auto& flaw = database[id].flaw ? database[id].flaw : database[id].send_flaw) {
      return refuse(*flaw);
    }
  }
  const auto spots = spots_of(database, container);
  for (const auto& spot : spots) {
    if (const auto* mistake = std::get_if<Mistake>(&spot.entry->what)) {
      return refuse(*mistake);
    }
  }
  if (crc.value_or(crc_of(database, container)) == PacketCrc::last_field &&
      crc_among(spots) == nullptr) {
    return refuse({database[container].place,
                   "its last field does not have 16 bits, so a CRC there would overwrite values; "
                   "choose appended in place of last_field"});
  }
  for (const auto& [id, fixed] : fixed_values_of(database, container, spots)) {
    const auto& parameter = database[id];
    const auto* number = std::get_if<Number>(fixed.value);
    const bool is_rounded = number != nullptr && parameter.encoding.is_integer() &&
                            real_of(integer_of(*number).value) != real_of(*number);
    if (!has_bytes(parameter) && parameter.contexts.empty() &&
        (is_rounded ||
         !bits_of_given(parameter, parameter.encoding, given_of(*fixed.value, fixed.is_raw))
              .fits)) {
      return refuse({database[container].place,
                     fmt::format("it gives {} a value that does not fit", quoted(parameter.name))});
    }
  }
  return Encoder(std::make_unique<State>(database, container, spots));
}

Encoder::Encoder(std::unique_ptr<State> state) : state_(std::move(state)) {}
Encoder::Encoder(Encoder&& other) noexcept = default;
Encoder::~Encoder() = default;

Attempt<std::size_t> Encoder::encode(Source& source, std::span<char> room) noexcept {
  return state_->encode(source, room);
}

Finish finish_of(const Database& database, ContainerId container, std::optional<PacketCrc> crc) {
  return {.is_space_packet = is_space_packet(database, container),
          .crc = crc.value_or(crc_of(database, container))};
}

std::size_t finish(std::span<char> room, std::size_t size, const Finish& how) noexcept {
  const bool has_header = how.is_space_packet && size >= space_packet::header_size;
  size += how.crc == PacketCrc::appended ? 2 : 0;
  if (has_header) {
    if (size == space_packet::header_size) {  // Its length cannot say that it has no data.
      room[size++] = 0;
    }
    space_packet::sequence.put(how.sequence, room);
    space_packet::length.put(size - space_packet::header_size - 1, room);
  }
  if (how.crc != PacketCrc::none && size >= 2) {
    store<std::endian::big>(&room[size - 2],
                            static_cast<std::uint16_t>(crc16_ccitt.of(room.first(size - 2))));
  }
  return size;
}

}  // namespace orrery::mission
