#pragma once

#include "orrery/mission/decoder.hpp"
#include "orrery/network/counter.hpp"
#include "orrery/packets/packet_ports.hpp"

namespace orrery {

/// How many packets have had each outcome: the ports `BUS.packets.OUTCOME`.
using PacketCounters = std::array<Counter, mission::outcome_names.size()>;

/// Brings the values of the packets that go one way to their ports, and to the stream.
class PacketReader {
 public:
  PacketReader(const PacketPlan& plan, mission::Direction way, Network& network);

  [[nodiscard]] std::optional<std::size_t> measure(std::string_view bytes) noexcept {
    return decoder_.measure(bytes);
  }

  /// Gives its place among the kinds, if its values have been used.
  std::optional<std::size_t> read(std::string_view packet, const PacketPorts& ports,
                                  PacketStream& stream, PacketCounters& counters) noexcept;

  void transfer(StateArchive& archive) { decoder_.transfer(archive); }

 private:
  void deliver(const mission::Reading& reading, PacketQuantity& quantity,
               PacketStream& stream) noexcept;
  void deliver(const PacketPort& port, const Number& value, PacketStream& stream) noexcept;
  [[nodiscard]] std::optional<Number> value_of(const mission::Reading& reading,
                                               ValueType type) const noexcept;
  void withdraw(const PacketPort& port, const mission::Reading& reading) noexcept;
  bool check_limits(const mission::Reading& reading, const PacketQuantity& quantity) noexcept;

  const mission::Database& database_;
  mission::Direction way_;
  mission::Decoder decoder_;
  Network& network_;
  std::uint64_t packets_ = 0;
  bool is_value_missing_ = false;  ///< In the packet that is being read.
};

}  // namespace orrery
