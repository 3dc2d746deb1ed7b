#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "orrery/emulator/frame_controller.hpp"
#include "orrery/emulator/protocol.h"
#include "orrery/network/network.hpp"

namespace orrery {

/// The key that names a port, for each PortKind.
inline constexpr std::array<std::string_view, 5> port_keys{"uart", "device", "udp", "tcp", "can"};

/// A computer's ports and frame controllers, each with the bus that the scenario joins it to. On a
/// bus, the computer is one end, which has its id.
class Joins {
 public:
  using Receive = std::function<void(std::uint32_t port, const Frame& frame)>;

  enum class Activity : std::uint8_t { running, halted, down };

  Joins(Simulation& simulation, std::string id, Receive receive);

  // For loading only, before the bus is added.

  Result<> add(ChannelPort port, std::string_view bus);
  Result<> add_controller(Emulator& computer, std::uint32_t address, std::optional<int> interrupt,
                          std::string_view bus);

  /// The computer boots.
  void reset() noexcept;

  /// A computer gets the frames, and the characters of a serial line, that end while it runs.
  void enter(Activity activity) noexcept;

  [[nodiscard]] std::span<const ChannelPort> ports() const noexcept { return ports_; }

  /// "UDP port 1234 on lan"
  [[nodiscard]] std::string_view describe(std::uint32_t port) const { return joins_.at(port).name; }

  /// The same of each port and frame controller.
  [[nodiscard]] std::span<const std::string_view> names() const noexcept { return names_; }

  SendResult send(std::uint32_t port, std::uint32_t address, std::string_view bytes) noexcept;

  /// The computer had no room for what the port has received.
  void warn_of_overrun(std::uint32_t port) noexcept;

  /// The program uses a port that is on no bus. `name` is the value of its key, and lasts as long
  /// as the run.
  void warn_of_unjoined(std::uint32_t kind, std::string_view name);

  /// The run has ended. A frame controller that was never used is likely to be at a wrong address.
  void warn_of_untouched() noexcept;

 private:
  struct Join {
    Network* network;
    EndId end;
    std::string_view name;
  };

  struct Controller {
    std::unique_ptr<FrameController> registers;
    std::string_view name;
  };

  struct Halt {
    SimTime from;
    SimTime until = never;
  };

  void hear(const Network& network, const Frame& frame);
  void hear_characters(std::uint32_t port, const Frame& piece);
  [[nodiscard]] bool was_running(SimTime time) const noexcept;

  Simulation& simulation_;
  std::string id_;
  Receive receive_;
  std::vector<ChannelPort> ports_;
  std::vector<Join> joins_;  ///< For each port.
  std::vector<std::string_view> names_;
  std::vector<Controller> controllers_;
  Activity activity_ = Activity::running;
  SimTime boot_time_;
  std::vector<Halt> halts_;  ///< The latest since then.
};

}  // namespace orrery
