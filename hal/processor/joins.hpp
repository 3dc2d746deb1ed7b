#pragma once

#include <functional>
#include <span>
#include <vector>

#include "orrery/emulator/protocol.h"
#include "orrery/network/network.hpp"

namespace orrery {

/// A computer's ports, each with the bus that the scenario joins it to. On a bus, the computer is
/// one end, which has its id.
class Joins {
 public:
  using Receive = std::function<void(std::uint32_t port, const Frame& frame)>;

  Joins(Simulation& simulation, std::string id, Receive receive)
      : simulation_(simulation), id_(std::move(id)), receive_(std::move(receive)) {}

  /// For loading only, before the bus is added.
  Result<> add(ChannelPort port, std::string_view bus);

  [[nodiscard]] std::span<const ChannelPort> ports() const noexcept { return ports_; }

  /// "UDP port 1234 on lan"
  [[nodiscard]] std::string_view describe(std::uint32_t port) const { return joins_.at(port).name; }

  SendResult send(std::uint32_t port, std::uint32_t address, std::string_view bytes) noexcept;

  /// The computer had no room for what the port has received.
  void warn_of_overrun(std::uint32_t port) noexcept;

 private:
  struct Join {
    Network* network;
    EndId end;
    std::string_view name;
  };

  void hear(const Network& network, const Frame& frame);

  Simulation& simulation_;
  std::string id_;
  Receive receive_;
  std::vector<ChannelPort> ports_;
  std::vector<Join> joins_;  ///< For each port.
};

}  // namespace orrery
