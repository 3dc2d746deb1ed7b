#pragma once

#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/peer/peer_settings.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery::peer {

/// The ports that a peer has as if it were a model. Its step takes the values of the IN ports, for
/// the link to send. The link writes the OUT ports when values come, so their time is that.
class OwnPorts final : public ModelAdapter {
 public:
  /// `list` is the peer's `ports`.
  OwnPorts(const std::string& peer_id, const Node& list, const Srdb& srdb);

  /// Of the IN ports, and of the OUT ports.
  [[nodiscard]] const std::vector<Route>& sent() const noexcept { return sent_; }
  [[nodiscard]] const std::vector<Route>& received() const noexcept { return received_; }

  /// What the last step took from one of those that are sent.
  [[nodiscard]] Value taken(const Route& route) const noexcept;

  /// Tells checks that the OUT ports follow from all that the peer is `sent`. Their values come at
  /// least every `cycle` and a tick, or else are stale.
  void declare_ways(const std::vector<Route>& sent, Duration cycle) const;

  Result<> attach(Simulation& simulation) override;
  void on_tick(const Tick& tick) override;
  void transfer(StateArchive& archive) override;
  [[nodiscard]] orrery::Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

 private:
  struct Declared {
    PortDefinition port;
    Value initial;
  };

  void read_port(const Node& item, const Srdb& srdb);

  std::vector<Declared> declared_;
  Simulation* simulation_ = nullptr;
  std::vector<Route> sent_;
  std::vector<Route> received_;
  std::size_t first_word_ = 0;  ///< Of the IN ports, which follow each other.
  std::vector<Word> taken_;
  bool has_stepped_ = false;
};

}  // namespace orrery::peer
