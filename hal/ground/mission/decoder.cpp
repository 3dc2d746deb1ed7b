#include "orrery/mission/decoder.hpp"

#include "orrery/core/crc.hpp"
#include "orrery/mission/fixed_packets.hpp"

namespace orrery::mission {

/// Searches the tree for the container that explains a packet best.
struct Decoder::State : Unpacker {
  /// How far a packet got with one container.
  struct Fitting {
    const Node* node = nullptr;
    Outcome outcome = Outcome::unknown;
    const Mistake* flaw = nullptr;
    std::uint64_t rank = 0;  ///< The highest counts.
  };

  State(const Database& described, const Options& options) : Unpacker(described, options) {}

  Decoded decode(std::string_view bytes) noexcept {
    end_packet();
    packet = bytes;
    Decoded decoded;
    if (!fixed_.decode(bytes, plan.values(), decoded)) {
      decoded = decode_by_search(bytes);
    }
    return decoded;
  }

  [[gnu::noinline]] Decoded decode_by_search(std::string_view bytes) noexcept {
    search(bytes, false);
    const auto* node = best_.node;
    if (node == nullptr) {
      return {};
    }
    const auto outcome = verdict(*node);
    are_values_good_ = outcome <= Outcome::too_long;
    return {.outcome = outcome,
            .container =
                node->is_packet && node->flaw == nullptr ? std::optional(node->id) : std::nullopt,
            .readings = readings_so_far(),
            .bits = static_cast<std::size_t>(
                std::clamp<std::int64_t>(cursor.size(), 0, 8 * std::ssize(packet))),
            .flaw = outcome == Outcome::unsupported ? best_.flaw : nullptr};
  }

  std::optional<std::size_t> measure(std::string_view bytes) noexcept {
    search(bytes, true);
    const auto* node = best_.node;
    if (node != nullptr && node->is_space_packet) {
      if (!packet.empty() && space_packet::version.get(packet) != 0) {
        return std::nullopt;
      }
      return stated_size_;
    }
    if (best_.outcome == Outcome::whole) {
      return size_by(*node) > 0 ? std::optional(size_by(*node)) : std::nullopt;
    }
    return was_short_ && bytes.size() < Database::max_packet_size ? std::optional<std::size_t>(0)
                                                                  : std::nullopt;
  }

  /// The last packet's values stay until now, for the contexts of its calibrations and limits.
  void end_packet() noexcept {
    if (std::exchange(are_values_good_, false)) {
      plan.values().keep();
    } else {
      plan.values().undo(0);
    }
  }

 private:
  /// It ends with the readings of the best.
  void search(std::string_view bytes, bool is_measuring) noexcept {
    end_packet();
    begin(bytes.substr(0, Database::max_packet_size));
    real_size_ = bytes.size();
    stated_size_ = space_packet::stated_size(bytes);
    is_measuring_ = is_measuring;
    was_short_ = false;
    best_ = {};
    try_each(tree.roots());
    if (is_spent()) {  // Those that were not tried might be better.
      spend(0);
      best_ = {last_tried_, Outcome::unsupported, flaw};
    } else if (best_.node != nullptr && !is_at_best_) {
      plan.values().undo(0);
      begin(packet);
      if (read_lineage(*best_.node) && best_.node->is_packet) {
        close(*best_.node);
      }
    }
  }

  bool read_lineage(const Node& node) noexcept {
    return (node.base == nullptr || read_lineage(*node.base)) && node.flaw == nullptr && read(node);
  }

  /// Returns whether one of them applied.
  bool try_each(const Siblings& siblings) noexcept {
    const auto fork = mark();
    bool has_moved = false;
    bool has_applied = false;
    const auto return_to_fork = [&] {
      if (std::exchange(has_moved, false)) {
        go_back(fork);
        is_at_best_ = false;
      }
    };
    siblings.for_each(plan.values(), packet, return_to_fork, [&](const Node& node) {
      if ((node.is_blind && best_.rank >= recognised) || is_spent()) {
        return;
      }
      return_to_fork();
      last_tried_ = &node;
      if (spend(1 + node.comparisons) &&
          (node.unchecked == nullptr || plan.values().hold(*node.unchecked, node.is_forced))) {
        has_moved = true;
        has_applied |= try_one(node);
      }
    });
    return has_applied;
  }

  /// Its criteria hold. Returns whether its constants do too.
  bool try_one(const Node& node) noexcept {
    evidence += node.comparisons;
    if (node.flaw != nullptr) {
      if (node.base != nullptr && node.base->is_packet && node.block->most_values > 0 &&
          size_by(*node.base) == real_size_) {
        return false;  // The packet is whole without it, and has no room for it.
      }
      consider(node, Outcome::unsupported, node.flaw);
      return true;
    }
    if (!read(node)) {
      return consider_halt(node);
    }
    const auto own = mark();
    const bool has_child = try_each(node.children);
    if (has_child && (!node.is_packet || (is_at_best_ && best_.outcome == Outcome::whole))) {
      return true;
    }
    go_back(own);
    is_at_best_ = false;
    if (!node.is_packet) {
      consider(node, Outcome::unknown, nullptr);
    } else if (!close(node)) {
      return consider_halt(node) || has_child;
    } else {
      const bool is_exact = is_measuring_ || size_by(node) == real_size_;
      consider(node,
               size_by(node) > real_size_ ? Outcome::too_short
               : is_exact                 ? Outcome::whole
                                          : Outcome::too_long,
               nullptr);
    }
    return true;
  }

  bool consider_halt(const Node& node) noexcept {
    if (halt != Halt::other_packet) {
      consider(node, halt == Halt::flaw ? Outcome::unsupported : Outcome::too_short, flaw);
    }
    return halt != Halt::other_packet;
  }

  void consider(const Node& node, Outcome outcome, const Mistake* cause) noexcept {
    was_short_ |= outcome == Outcome::too_short;
    const bool has_header = node.is_space_packet && (is_measuring_ || stated_size_ == real_size_);
    const auto signs = evidence + (has_header ? 1 : 0);
    // Among several roots, bytes that merely suffice for one are no sign of it.
    if (signs == 0 && tree.has_many_roots() && outcome != Outcome::whole && node.flaw == nullptr) {
      return;
    }
    const bool is_known = node.is_packet || outcome == Outcome::unsupported;
    const auto tier = is_known && signs > 0 ? named
                      : has_header          ? recognised
                      : is_known            ? guessed
                                            : 0;
    const auto rank = tier | signs << 8U | merit_of(node, outcome);
    if (rank > best_.rank ||
        (rank == best_.rank && node.id < best_.node->id && !descends(*best_.node, node))) {
      best_ = {&node, outcome, cause, rank};
      is_at_best_ = true;
    }
  }

  /// Between those with as many signs. Criteria with a flaw would have been one more, unless
  /// there is no base for them to speak of.
  static std::uint64_t merit_of(const Node& node, Outcome outcome) noexcept {
    if (node.flaw != nullptr) {
      return node.base != nullptr ? 6 : 4;
    }
    return outcome == Outcome::whole         ? 5
           : outcome == Outcome::unsupported ? 4
           : outcome == Outcome::too_long    ? 3
           : outcome == Outcome::too_short   ? 2
                                             : 1;
  }

  static bool descends(const Node& node, const Node& from) noexcept {
    return node.base != nullptr && (node.base == &from || descends(*node.base, from));
  }

  /// With what the header and the CRC say.
  [[nodiscard]] Outcome verdict(const Node& node) const noexcept {
    const auto outcome = best_.outcome;
    if (node.is_space_packet ? stated_size_ == 0 || stated_size_ > real_size_
                             : outcome == Outcome::too_short) {
      // Bytes that no container knows may be no space packet at all.
      return outcome == Outcome::unknown ? outcome : Outcome::too_short;
    }
    const bool has_more = node.is_space_packet && stated_size_ < real_size_;
    if (node.crc != PacketCrc::none) {
      const auto size = has_more && size_by(node) <= stated_size_ ? stated_size_ : real_size_;
      if (size < 2 || crc16_ccitt.of(packet.substr(0, size)) != 0) {
        return Outcome::bad_crc;
      }
    }
    return has_more && outcome == Outcome::whole ? Outcome::too_long : outcome;
  }

  // The tiers of a rank. Below them come the signs, and then the merit.
  static constexpr std::uint64_t guessed = 1ULL << 60U;     ///< A packet, by its size alone.
  static constexpr std::uint64_t recognised = 2ULL << 60U;  ///< An unknown space packet.
  static constexpr std::uint64_t named = 3ULL << 60U;       ///< A packet, by some sign.

  FixedPackets fixed_{*this};
  Fitting best_;
  const Node* last_tried_ = nullptr;
  std::size_t real_size_ = 0;
  std::size_t stated_size_ = 0;  ///< If it is a space packet. Zero without a whole header.
  bool is_at_best_ = false;      ///< The readings are those of the best.
  bool is_measuring_ = false;
  bool was_short_ = false;
  bool are_values_good_ = false;
};

Decoder::Decoder(const Database& database, const Options& options)
    : state_(std::make_unique<State>(database, options)) {}

Decoder::Decoder(Decoder&& other) noexcept = default;
Decoder::~Decoder() = default;

Decoded Decoder::decode(std::string_view packet) noexcept {
  return state_->decode(packet);
}

std::optional<std::size_t> Decoder::measure(std::string_view bytes) noexcept {
  return state_->measure(bytes);
}

Number Decoder::raw_of(const Reading& reading) const noexcept {
  return state_->database[reading.parameter].encoding.raw_number(reading.raw);
}

std::int64_t Decoder::signed_value_of(const Reading& reading) const noexcept {
  const auto spare = 64 - state_->database[reading.parameter].encoding.width;
  return static_cast<std::int64_t>(reading.raw << spare) >> spare;
}

double Decoder::real_value_of(const Reading& reading) const noexcept {
  return real_of(state_->database[reading.parameter].encoding.decode(reading.raw));
}

std::optional<Number> Decoder::any_value_of(const Reading& reading) const noexcept {
  const auto& parameter = state_->database[reading.parameter];
  if (!parameter.validity.empty() && !state_->plan.values().is_valid(parameter)) {
    return std::nullopt;
  }
  return value_in(parameter, context_of(reading), reading.raw);
}

std::size_t Decoder::context_of(const Reading& reading) const noexcept {
  const auto& parameter = state_->database[reading.parameter];
  return parameter.contexts.empty() ? 0
         : reading.context > 0      ? reading.context - 1
                                    : state_->plan.values().context_of(parameter);
}

bool Decoder::is_out_of_range(const Reading& reading) const noexcept {
  const auto& parameter = state_->database[reading.parameter];
  return !parameter.valid.empty() && value_of(reading) &&
         !is_in_range(parameter, encoding_in(parameter, context_of(reading)), reading.raw);
}

std::string_view Decoder::bytes_of(const Reading& reading) noexcept {
  return has_bytes(state_->database[reading.parameter]) ? state_->content_of(reading).value_or("")
                                                        : "";
}

const Limit* Decoder::broken_limit(const Reading& reading) const noexcept {
  const auto& parameter = state_->database[reading.parameter];
  const auto& limits = parameter.limits;
  if (limits.empty() || !state_->plan.values().is_valid(parameter)) {
    return nullptr;
  }
  const auto is_in_context = [this](const Limit& limit) {
    return !limit.context.empty() && state_->plan.values().hold(limit.context);
  };
  const bool has_context = std::ranges::any_of(limits, is_in_context);
  const auto& encoding = encoding_in(parameter, context_of(reading));
  const Limit* gravest = nullptr;
  for (const auto& limit : limits) {
    if (has_context ? !is_in_context(limit) : !limit.context.empty()) {
      continue;
    }
    const auto value = limit.is_raw ? raw_of(reading) : value_of(reading);
    if (value && is_within(limit.range, encoding, limit.is_raw, *value) == limit.is_inverted &&
        (gravest == nullptr || limit.severity > gravest->severity)) {
      gravest = &limit;
    }
  }
  return gravest;
}

void Decoder::transfer(StateArchive& archive) {
  state_->end_packet();
  state_->plan.values().transfer(archive);
}

}  // namespace orrery::mission
