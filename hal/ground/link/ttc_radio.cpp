#include "orrery/ground/ttc_radio.hpp"

#include "orrery/ground/packet_bytes.hpp"
#include "orrery/network/frame_refused.hpp"

namespace orrery {
namespace {

/// A report is held as a frame: its packet, whose size is the address, and then its layout.
constexpr std::size_t max_held_report =
    pus::Packet::capacity + sizeof(std::uint16_t) * obc::max_items;

}  // namespace

void TtcRadio::join(GroundLink& link, TtcEquipment& ttc) {
  auto radio = std::make_unique<TtcRadio>(link, ttc);
  link.join_radio(*radio);
  link.add_station(std::move(radio));
}

TtcRadio::TtcRadio(GroundLink& link, TtcEquipment& ttc)
    : link_(link),
      ttc_(ttc),
      stream_(ttc.divert(*this)),
      held_(max_held_report, 2 * link.downlink_capacity()) {}

std::string_view TtcRadio::receive(std::string_view packet) noexcept {
  if (packet.size() > Uplink::capacity) {
    constexpr std::string_view too_long = "the TTC takes packets of up to 1024 bytes";
    warn_of_refusal(link_, "", packet.size(), too_long);
    return too_long;
  }
  return apply(ttc_.uplink(bytes_of(packet)), {}, link_.simulation())->loss;
}

void TtcRadio::note_downlink(SimTime now, bool is_up) noexcept {
  transmits_since_ = is_up ? std::min(transmits_since_, now) : never;
  stream_.note_downlink(now, link_.has_signal() && transmits_since_ <= now - link_.latency());
}

void TtcRadio::publish(const obc::Report& report, bool is_lost) noexcept {
  if (!held_.has_room(max_held_report)) {
    warn_of_refusal(link_, ttc_.model_id(), report.packet.bytes().size(),
                    "too many reports are on their way");
    stream_.publish({held_.next_time(), report.packet, report.layout}, true);
  } else if (!is_lost && link_.send_down(chars_of(report.packet.bytes()), report.time)) {
    ++on_link_;
    hold(report, false);
  } else if (on_link_ > 0) {
    hold(report, true);
  } else {
    stream_.publish(report, true);
  }
}

void TtcRadio::note_arrival(bool is_intact) noexcept {
  auto held = held_.take().frame;
  for (; held.has(frame_flag::lost); held = held_.take().frame) {
    release(held, true);
  }
  release(held, !is_intact);
  for (--on_link_; on_link_ == 0 && !held_.empty();) {
    release(held_.take().frame, true);
  }
}

void TtcRadio::hold(const obc::Report& report, bool is_lost) noexcept {
  const auto packet = report.packet.bytes();
  std::array<char, max_held_report> bytes;
  auto* end = std::ranges::copy(packet, bytes.data()).out;
  for (const auto id : report.layout) {
    store(end, id);
    end += sizeof id;
  }
  held_.push(report.time, {.address = static_cast<std::uint32_t>(packet.size()),
                           .bytes = {bytes.data(), end},
                           .flags = is_lost ? frame_flag::lost : std::uint16_t{0},
                           .departure = report.time});
}

void TtcRadio::release(const Frame& held, bool is_lost) noexcept {
  obc::Report report{held.departure, {}, {}};
  report.packet.put(bytes_of(held.bytes.substr(0, held.address)));
  for (ByteReader layout(held.bytes.substr(held.address)); !layout.is_at_end();) {
    report.layout.add(layout.take<std::uint16_t>());
  }
  stream_.publish(report, is_lost);
}

void TtcRadio::transfer(StateArchive& archive) {
  held_.transfer(archive);
  archive(on_link_, transmits_since_);
}

}  // namespace orrery
