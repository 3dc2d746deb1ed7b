#include "orrery/capture/link_types.hpp"

#include <linux/can.h>

#include "orrery/capture/candump.hpp"
#include "orrery/core/bytes.hpp"
#include "orrery/core/handle.hpp"
#include "orrery/spacewire/packet.hpp"

namespace orrery {
namespace {

using Captured = LinkType::Captured;

template <std::unsigned_integral T>
void append_big(std::string& bytes, std::initializer_list<std::uint64_t> numbers) {
  for (const auto number : numbers) {
    append_number(bytes, in_byte_order<std::endian::big>(static_cast<T>(number)));
  }
}

/// A `can_frame` or a `canfd_frame`. Some readers tell them apart only by their sizes.
std::string socket_can_packet(const Captured& captured) {
  const auto& frame = captured.frame;
  const auto data = candump::socket_data(frame);
  const bool is_fd = frame.has(can::flag::fd) && !frame.has(frame_flag::error);
  std::string packet;
  append_big<std::uint32_t>(packet, {candump::socket_id(frame)});
  append_big<std::uint8_t>(packet,
                           {data.size(), is_fd ? CANFD_FDF | candump::fd_flags(frame) : 0, 0, 0});
  packet.append(data).resize(is_fd ? CANFD_MTU : CAN_MTU);
  return packet;
}

/// The header has the date, an event, the modem lines and two spare bytes.
std::string rtac_serial_packet(const Captured& captured) {
  constexpr std::uint64_t transmitted = 1;
  constexpr std::uint64_t received = 2;
  const std::uint64_t time =
      std::chrono::floor<std::chrono::microseconds>(captured.date.time_since_epoch()).count();
  std::string packet;
  append_big<std::uint32_t>(packet, {time / std::micro::den, time % std::micro::den});
  append_big<std::uint8_t>(packet,
                           {captured.sender == far_end_name ? received : transmitted, 0, 0, 0});
  return packet.append(captured.frame.bytes);
}

/// The ends of a bus have no addresses, so each gets 10.0.INTERFACE.END and sends to all.
std::string udp_packet(const Captured& captured) {
  constexpr std::size_t ip_size = 20;
  constexpr std::size_t udp_size = 8;
  constexpr std::size_t checksum_at = 10;
  constexpr std::uint64_t dont_fragment = 0x4000;
  constexpr std::uint64_t hops_and_udp = 64 << 8 | 17;
  const auto& frame = captured.frame;
  const auto network = 10U << 24U | captured.interface << 8U;
  std::string packet;
  append_big<std::uint16_t>(
      packet, {0x4500, ip_size + udp_size + frame.bytes.size(), 0, dont_fragment, hops_and_udp, 0});
  append_big<std::uint32_t>(packet, {network + index_of(frame.sender) + 1, network + 255});
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < ip_size; at += 2) {
    sum += load<std::uint16_t>(packet, at);
    sum = (sum & 0xFFFFU) + (sum >> 16U);
  }
  store(&packet[checksum_at], static_cast<std::uint16_t>(~sum));
  // UDP's own checksum may be left out.
  append_big<std::uint16_t>(packet,
                            {frame.address, frame.address, udp_size + frame.bytes.size(), 0});
  return packet.append(frame.bytes);
}

/// A byte that says what follows: a packet with EOP, one with EEP, or a time-code.
std::string spacewire_packet(const Captured& captured) {
  const auto& frame = captured.frame;
  std::string packet;
  if (frame.address == spacewire::time_code_address) {
    append_big<std::uint8_t>(packet, {2});
  } else {
    append_big<std::uint8_t>(packet, {frame.has(spacewire::eep_flag) ? 1U : 0U, frame.address});
  }
  return packet.append(frame.bytes);
}

std::string bare_packet(const Captured& captured) {
  return std::string(captured.frame.bytes);
}

}  // namespace

const std::array<LinkType, 5> link_types{{{can::codec_name, 227, socket_can_packet},
                                          {"serial", 250, rtac_serial_packet},
                                          {"datagram", 228, udp_packet},
                                          {"spacewire", 147, spacewire_packet},
                                          {"ground", 148, bare_packet}}};

}  // namespace orrery
