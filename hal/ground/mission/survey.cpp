#include "orrery/mission/survey.hpp"

#include <algorithm>

#include "orrery/mission/values.hpp"

namespace orrery::mission {
namespace {

using Position = std::optional<std::size_t>;

constexpr std::size_t beyond_any_packet = 8 * Database::max_packet_size + 1;

Position position_of(const Amount& amount) {
  return amount.value || amount.constant < 0
             ? Position()
             : std::min(static_cast<std::size_t>(amount.constant), beyond_any_packet);
}

Position sum_of(Position a, Position b) {
  return a && b && *a + *b < beyond_any_packet ? *a + *b : Position();
}

class Survey {
 public:
  Survey(const Database& database, std::size_t most) : database_(database), left_(most) {}

  /// Those entries that close the packet, or the others.
  void add(const std::vector<Entry>& entries, const Spot& around, Position origin, bool closing) {
    for (const auto& entry : entries) {
      if (left_ == 0) {
        return;
      }
      if (closes_packet(entry) == closing) {
        --left_;
        add(entry, around, origin);
      }
    }
  }

  std::vector<Spot> spots;

 private:
  void add(const Entry& entry, Spot spot, Position origin) {
    spot.entry = &entry;
    spot.is_optional |= !entry.condition.empty();
    spot.is_from_end |= entry.origin == Entry::Origin::packet_end;
    if (entry.count) {
      spot.is_list = true;
      if (entry.count->value) {
        spot.counts.push_back(&*entry.count);
      } else {
        spot.times =
            std::min(spot.times * position_of(*entry.count).value_or(0), beyond_any_packet);
      }
    }
    const auto from = entry.origin == Entry::Origin::previous_entry    ? next_
                      : entry.origin == Entry::Origin::container_start ? origin
                      : entry.origin == Entry::Origin::packet_start    ? Position(0)
                                                                       : Position();
    spot.start = next_ = sum_of(from, position_of(entry.offset));
    if (const auto* group = std::get_if<Entry::Group>(&entry.what)) {
      add_parts(*group, spot, origin);
    } else if (const auto* part = std::get_if<ContainerId>(&entry.what)) {
      add_parts(database_[*part].entries, spot, next_);
    } else {
      spot.bits = bits_of(entry);
      next_ = sum_of(next_, spot.bits);
      spots.push_back(std::move(spot));
    }
    if (entry.count || !entry.condition.empty()) {
      next_.reset();
    }
  }

  void add_parts(const std::vector<Entry>& entries, const Spot& around, Position origin) {
    add(entries, around, origin, false);
    add(entries, around, origin, true);
  }

  [[nodiscard]] Position bits_of(const Entry& entry) const {
    if (const auto* id = std::get_if<ParameterId>(&entry.what)) {
      const auto& parameter = database_[*id];
      return !has_bytes(parameter)   ? parameter.encoding.width
             : parameter.extent.bits ? position_of(*parameter.extent.bits)
                                     : Position();
    }
    const auto* constant = std::get_if<Entry::Constant>(&entry.what);
    return constant != nullptr ? constant->bits : Position();
  }

  const Database& database_;
  std::size_t left_;
  Position next_ = 0;
};

}  // namespace

std::vector<ContainerId> lineage_of(const Database& database, ContainerId container) {
  std::vector<ContainerId> lineage{container};
  while (const auto base = database[lineage.back()].base) {
    lineage.push_back(*base);
  }
  std::ranges::reverse(lineage);
  return lineage;
}

std::vector<Spot> spots_of(const Database& database, ContainerId container, std::size_t most) {
  Survey survey(database, most);
  const auto lineage = lineage_of(database, container);
  for (const auto id : lineage) {
    survey.add(database[id].entries, {}, 0, false);
  }
  for (auto id = lineage.rbegin(); id != lineage.rend(); ++id) {
    survey.add(database[*id].entries, {}, 0, true);
  }
  return std::move(survey.spots);
}

const Spot* crc_among(const std::vector<Spot>& spots) {
  const auto from_end =
      std::find_if(spots.rbegin(), spots.rend(), [](const Spot& spot) { return spot.is_from_end; });
  const auto last = from_end != spots.rend() ? from_end : spots.rbegin();
  return last != spots.rend() && last->bits == 16 && !last->is_list ? &*last : nullptr;
}

std::map<ParameterId, FixedValue> fixed_values_of(const Database& database, ContainerId container,
                                                  const std::vector<Spot>& spots) {
  std::map<ParameterId, FixedValue> fixed;
  for (const auto id : lineage_of(database, container)) {
    for_each_equality(database[id].criteria, [&](Reference reference, const Datum& value) {
      fixed[reference.parameter] = {&value, reference.is_raw};
    });
  }
  std::map<std::pair<Position, Position>, const Datum*> keys;
  for (const bool is_hidden : {true, false}) {
    for (const auto& spot : spots) {
      const auto* id = spot.parameter();
      if (id == nullptr || !spot.start || spot.is_list || database[*id].is_hidden != is_hidden ||
          has_bytes(database[*id]) || database[*id].order != std::endian::big ||
          database[*id].encoding.kind != Encoding::Kind::unsigned_integer) {
        continue;
      }
      const std::pair place(spot.start, spot.bits);
      if (is_hidden && fixed.contains(*id)) {
        keys[place] = fixed[*id].value;
      } else if (keys.contains(place)) {
        fixed[*id] = {keys[place], true};
      }
    }
  }
  return fixed;
}

}  // namespace orrery::mission
