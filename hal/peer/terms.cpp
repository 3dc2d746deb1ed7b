#include "orrery/peer/terms.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/handle.hpp"
#include "orrery/core/text.hpp"
#include "orrery/peer/frame.hpp"

namespace orrery::peer {
namespace {

Result<> check_pace(const Terms& ours, const Terms& theirs) {
  if (ours.version != theirs.version) {
    return failure(fmt::format("one end speaks version {} of the protocol and the other version {}",
                               ours.version, theirs.version));
  }
  if (ours.timing != theirs.timing) {
    return failure("one end has timing: wait and the other timing: realtime");
  }
  if (ours.transport != theirs.transport) {
    return failure("one end has transport: tcp and the other transport: udp");
  }
  if (ours.timing == LinkTiming::wait && ours.start_time != theirs.start_time) {
    return failure(fmt::format("one end has the start time {} s and the other {} s",
                               format_seconds(ours.start_time), format_seconds(theirs.start_time)));
  }
  const auto [fine, coarse] = std::minmax(ours.step, theirs.step);
  if (coarse % fine != Duration::zero()) {
    return failure(fmt::format("the step {} s is not a whole multiple of the step {} s",
                               format_seconds(coarse), format_seconds(fine)));
  }
  return {};
}

Result<> check_size(const Terms& terms) {
  const auto limit = terms.transport == Transport::udp ? max_datagram : max_payload;
  if (terms.max_tick_size() > limit) {
    return failure(fmt::format("the values of one tick can take {} bytes, and {} carries {}",
                               terms.max_tick_size(), transport_names[index_of(terms.transport)],
                               limit));
  }
  return {};
}

Result<std::size_t> find_source(const Signal& need, const std::vector<Signal>& sent) {
  const auto source = std::ranges::find(sent, need.name, &Signal::name);
  if (source == sent.end()) {
    Suggestion suggestion(need.name);
    for (const auto& signal : sent) {
      suggestion.consider(signal.name);
    }
    return failure(fmt::format("one end receives {}, which the other does not send{}",
                               quoted(need.name), suggestion.hint()));
  }
  if (!widens(source->type, need.type)) {
    return failure(fmt::format("{} is sent as {} but received as {}", quoted(need.name),
                               name_of(source->type), name_of(need.type)));
  }
  if (!source->unit.empty() && !need.unit.empty() && source->unit != need.unit) {
    return failure(
        fmt::format("{} is sent in the unit {} but received in {}; if that is meant, give the "
                    "receiver check_units: false",
                    quoted(need.name), quoted(source->unit), quoted(need.unit)));
  }
  return source - sent.begin();
}

}  // namespace

std::size_t Terms::max_tick_size() const noexcept {
  auto size = header_size + TickStamp::size;
  for (const auto& signal : signals) {
    size += max_size_of(signal.type);
  }
  return size;
}

void write_terms(const Terms& terms, std::string& buffer) {
  FrameWriter writer(buffer, FrameKind::terms);
  writer.number(terms.version).choice(terms.timing).choice(terms.transport);
  writer.time(terms.start_time.time_since_epoch()).time(terms.step);
  writer.number(static_cast<std::uint32_t>(terms.signals.size()));
  for (const auto& signal : terms.signals) {
    writer.text(signal.name).choice(signal.type).text(signal.unit);
  }
}

std::optional<Terms> read_terms(std::string_view payload) {
  PayloadReader reader(payload);
  Terms terms{.version = reader.take<std::uint16_t>()};
  if (!reader.failed() && terms.version != protocol_version) {
    return terms;
  }
  terms.timing = reader.choice(LinkTiming::wait);
  terms.transport = reader.choice(Transport::udp);
  terms.start_time = SimTime(reader.time());
  terms.step = reader.time();
  for (auto left = reader.take<std::uint32_t>(); left > 0 && !reader.failed(); --left) {
    terms.signals.push_back(
        {std::string(reader.text()), reader.choice(ValueType::text), std::string(reader.text())});
  }
  if (!reader.fitted() || terms.step <= Duration::zero()) {
    return std::nullopt;
  }
  return terms;
}

Result<Agreement> agree(const Terms& ours, std::span<const Signal> needs, Terms theirs) {
  if (auto fits = check_pace(ours, theirs).and_then([&] { return check_size(theirs); }); !fits) {
    return failure(fits.error());
  }
  Agreement agreement{std::move(theirs)};
  for (const auto& need : needs) {
    const auto source = find_source(need, agreement.theirs.signals);
    if (!source) {
      return failure(source.error());
    }
    agreement.sources.push_back(*source);
  }
  return agreement;
}

}  // namespace orrery::peer
