#include "orrery/bus/message_stream.hpp"

#include <map>
#include <set>

namespace orrery {

void MessageStream::observe(const mil1553::Message& message) noexcept {
  if (has_listeners()) {
    mil1553::RecordBuffer buffer;
    publish(message.time, mil1553::record_of(message, buffer, bus_.is_showing_arming()).bytes);
  }
}

std::string MessageStream::setup() const {
  return mil1553::setup_of(bus_.mapped_fields());
}

std::vector<FieldValue::Object> MessageStream::kinds(const StreamFilter& filter) const {
  using List = FieldValue::List;
  std::vector<FieldValue::Object> kinds;
  const auto add = [&](unsigned rt, const FieldValue& sa, const std::set<std::string>& names) {
    FieldValue::Object values;
    for (const auto& name : names) {
      values.push_back({name});
    }
    kinds.push_back(
        {{"bus", List{sender()}}, {"rt", List{rt}}, {"sa", sa}, {"values", std::move(values)}});
    if (!filter.allows("trouble", 1)) {
      kinds.back().push_back({"errors", List(1, List())});
      kinds.back().push_back({"attempt", List{0}});
    }
  };
  List subaddresses;
  for (const auto sa : filter.values_of("sa")) {
    subaddresses.emplace_back(static_cast<unsigned>(sa));
  }
  for (unsigned rt = 0; rt <= mil1553::broadcast_address; ++rt) {
    if (bus_.can_address(rt) && filter.allows("rt", rt)) {
      add(rt, subaddresses.empty() ? FieldValue() : subaddresses, {});
    }
  }

  using Address = std::pair<unsigned, unsigned>;
  std::map<Address, std::set<std::string>> sent;
  std::map<Address, std::set<std::string>> received;
  for (const auto& field : bus_.mapped_fields()) {
    (field.command.is_transmit() ? sent
                                 : received)[{field.command.address(), field.command.subaddress()}]
        .insert(field.name);
  }
  const auto passes = [&](Address place) {
    return filter.allows("rt", place.first) && filter.allows("sa", place.second);
  };
  // A message between terminals goes by the receiver's address, and has the sender's values.
  std::map<Address, std::set<std::string>> carried;
  for (const auto& mapping : bus_.plan().mappings) {
    const Address from{mapping.rt, mapping.sa};
    const auto to = mapping.to ? Address{mapping.to->rt, mapping.to->sa} : from;
    const auto& names = (mapping.direction == mil1553::Direction::bc_to_rt ? received : sent)[from];
    for (const auto& place : {from, to}) {
      if (passes(from) || passes(place)) {
        carried[place].insert(names.begin(), names.end());
      }
    }
  }
  for (const auto& [place, names] : carried) {
    add(place.first, List{place.second}, names);
  }
  return kinds;
}

}  // namespace orrery
