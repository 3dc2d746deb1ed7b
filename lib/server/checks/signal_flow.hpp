#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "orrery/checks/arrival.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery::checks {

/// Who passes values to whom in a run, and how long that takes. A node is something that writes
/// values: a model, a flight computer, or a mapped message. It belongs to the I/O thread.
class SignalFlow {
 public:
  using Node = std::size_t;

  explicit SignalFlow(const SimulationMaster& master);

  /// Takes note of the cycles of the models' events.
  void add_events(std::span<const ScheduledEvent> events);

  /// A peer, flight software or a model that uses a bus by itself may pass values on unseen.
  [[nodiscard]] bool has_unknown_ways() const { return has_unknown_ways_; }

  /// Where an action enters.
  [[nodiscard]] std::vector<Node> entrances(const decltype(Input::action)& action) const;

  /// When it is there, if it is taken at `time`. A telecommand waits for those before it.
  [[nodiscard]] SimTime time_of_entry(const decltype(Input::action)& action, SimTime time);

  /// A fault `late` makes telecommands take longer, from and until its times.
  void note_fault(const Fault& fault);
  /// Nothing means all.
  void forget_fault(std::optional<FaultId> id);

  /// Where the answer to a telecommand arrives, if it comes as a record of that sender's stream.
  [[nodiscard]] std::optional<Node> answers_of(const std::string& sender) const;

  /// A model, a flight computer, or all the traffic of a bus.
  [[nodiscard]] Node named(const std::string& model_id) const;

  /// Nothing for an IN port that only commands write.
  [[nodiscard]] std::optional<Node> writer(const Probe& probe) const;

  [[nodiscard]] bool is_written_by_bus(const Probe& probe) const;

  /// Whether it is where a client's bytes enter a bus. They may be any message.
  [[nodiscard]] bool is_transmission(Node node) const;

  /// What has to happen for that node to write a value that was made from now on.
  [[nodiscard]] std::vector<Leg> next_write(Node node) const;

  /// The quickest way from one node to another, with both ends. Empty if there is none.
  [[nodiscard]] std::vector<Leg> route(Node from, Node to);

  /// What takes the value of that IN port.
  [[nodiscard]] std::vector<Node> readers(InputId input) const;

  /// How old a value can be while its writer is well.
  [[nodiscard]] Duration usual_age(const Probe& probe) const;

  /// The simulator itself, which writes at each tick.
  static constexpr Node clock = 0;

 private:
  struct Writer {
    Leg leg;
    std::vector<Node> sources{};
    std::optional<Node> traffic{};  ///< That of a message's bus.
    std::optional<Node> sender{};   ///< The model whose output a message carries.
    bool holds = false;             ///< Its value is good until the next.
    bool is_flight_software = false;
  };

  /// A bus as telecommands and telemetry see it.
  struct PacketLink {
    const Routes::Bus* bus;
    Node uplink;    ///< A telecommand has arrived at its other end.
    Node downlink;  ///< Whoever makes the bus's messages by itself has done so.
    Node arrival;   ///< That has got across.
    bool takes_telecommands;
    SimTime busy_until = SimTime::min();
  };

  /// For each node that has a way to some goal, the next one on it.
  using Ways = std::unordered_map<Node, Node>;

  Node add(Writer writer);
  void add_bus(const Routes::Bus& bus);
  void add_flight_software(const Routes::Bus& bus, Node computer);
  void add_packet_link(const Routes::Bus& bus);
  void join(const PacketLink& link);
  void add_computer(const Routes::Computer& declared);
  void connect(Node from, Node to);
  [[nodiscard]] Node owner(const Slot& slot) const;
  [[nodiscard]] Node writer(ParameterId output) const;
  [[nodiscard]] std::vector<Node> entrances(const Fault& fault) const;
  /// The bus that the action's telecommand takes, and its size. The id is empty if there is none.
  [[nodiscard]] std::pair<std::string, std::size_t> telecommand_in(
      const decltype(Input::action)& action) const;
  [[nodiscard]] Ways find_ways_to(Node goal) const;

  const Simulation& simulation_;
  bool has_unknown_ways_;
  std::vector<Writer> writers_;
  std::optional<Node> computer_;
  /// Where a telecommand enters that reaches only the computer and its relay.
  std::optional<Node> requests_;
  std::optional<Node> relay_;
  std::unordered_map<std::string, Node> models_;
  std::unordered_map<std::string, Node> emulators_;
  std::unordered_map<std::string, Node> traffic_;      ///< By bus.
  std::unordered_map<std::string, Node> sent_;         ///< Where a client's bytes enter each bus.
  std::unordered_map<std::string, PacketLink> links_;  ///< By bus.
  std::vector<Fault> delays_;
  std::unordered_map<ParameterId, Node> copies_;  ///< The message that brings each.
  std::unordered_map<InputId, Node> received_;    ///< The same for mapped IN ports.
  std::multimap<InputId, Node> relayed_;          ///< The messages that take a relay's value.
  std::unordered_map<InputId, ParameterId> wired_;
  std::unordered_map<Node, Ways> ways_;  ///< By goal, once asked for.
};

}  // namespace orrery::checks
