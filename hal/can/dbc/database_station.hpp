#pragma once

#include <deque>
#include <set>

#include "orrery/dbc/database_decoder.hpp"
#include "orrery/dbc/message_sender.hpp"

namespace orrery::dbc {

/// Plays nodes of a database, and decodes each frame that it describes into ports.
class DatabaseStation final : public Station {
 public:
  /// What the scenario says. It is good until the bus has been added.
  struct Keys {
    Node database;
    std::set<std::string> nodes;
    std::set<std::string> played;
    bool are_played_listed;
    std::map<std::string, Node> ports;  ///< By `MESSAGE.SIGNAL`.
    const Assembly& assembly;
  };

  DatabaseStation(Database database, Keys keys, Network& network);

  void add_ends() override;
  void attach() override;
  [[nodiscard]] std::vector<PlannedFrame> planned_frames() const override;
  void after_tick() override;
  SimTime act(SimTime now) override;
  void transfer(StateArchive& archive) override;

 private:
  struct Receiver {
    SignalId signal;
    std::optional<EndId> node;  ///< That has to hear the frame, for a model to get the value.
  };

  /// A message of the database.
  struct Entry {
    std::string name;                   ///< `BUS.MESSAGE`
    std::vector<Receiver> receivers{};  ///< For each field.
  };

  struct Cycle {
    MessageSender* sender;
    Duration period;
    SimTime due;
  };

  /// The port of a model that stands for a signal.
  struct Binding {
    std::optional<ParameterId> source{};
    std::vector<InputId> destinations{};
    std::string model{};
  };

  /// Nothing unless this station is to send it.
  [[nodiscard]] std::optional<EndId> sender_of(const Message& message) const;
  [[nodiscard]] Duration longest_transit() const;
  void check_computers_are_nodes() const;
  void bind_ports();
  [[nodiscard]] std::optional<EndId> receiver_of(const Signal& signal,
                                                 const Binding& binding) const;
  bool declare(const Message& message, Duration transit, std::vector<BoundPort>& bound);
  void add_sender(const Message& message, EndId end);
  void receive(const Frame& frame) noexcept;

  Database database_;
  Network& network_;
  std::optional<Keys> keys_;
  std::map<std::string, EndId> played_;
  std::map<std::string, Binding> bindings_;  ///< By `MESSAGE.SIGNAL`.
  std::map<std::string, EndId> end_of_model_;

  std::deque<Entry> entries_;
  std::deque<MessageSender> senders_;
  std::vector<MessageSender*> on_change_;
  std::vector<Cycle> cycles_;
  SimTime next_due_ = never;
  std::vector<Layout::Cell> cells_ = std::vector<Layout::Cell>(max_signals_in_message);
};

}  // namespace orrery::dbc
