#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "orrery/mission/contents.hpp"
#include "orrery/packets/packet_plan.hpp"
#include "orrery/packets/packet_stream.hpp"

namespace orrery {

/// The ends of a bus between which a database's packets go.
struct PacketEnds {
  EndId host;
  EndId unit;

  [[nodiscard]] EndId sender(mission::Direction way) const noexcept {
    return way == mission::Direction::telemetry ? unit : host;
  }
  [[nodiscard]] EndId receiver(mission::Direction way) const noexcept {
    return way == mission::Direction::telemetry ? host : unit;
  }
};

/// One port of the bus, and its column in the stream.
struct PacketPort {
  SignalId signal;
  std::uint32_t column;
  bool has_value_to_send = false;
};

/// One parameter of telemetry, or one argument of a telecommand.
struct PacketQuantity {
  struct Item {
    PacketPort value;
    std::optional<PacketPort> raw{};  ///< If it is calibrated.
  };

  std::string name;  ///< With the bus's id.
  ValueType type;
  std::vector<Item> items{};  ///< A list of a fixed length has several.
  std::uint32_t column = 0;   ///< If it has no ports.

  // How many of its values the packet of that number has had.
  std::uint64_t packet = 0;
  std::size_t seen = 0;
};

/// A container that a whole packet can be.
struct PacketKind {
  mission::ContainerId container;
  std::string name;  ///< Unique among those that go its way.
  std::unordered_map<mission::ParameterId, PacketQuantity*> quantities{};
  std::size_t usual_size = 0;
};

/// Names the values of a database's packets, and declares their ports.
class PacketPorts {
 public:
  /// A longer list has no ports.
  static constexpr std::size_t max_items = 256;
  static constexpr std::size_t max_ports = 200'000;

  /// Records each mistake at its key.
  PacketPorts(const PacketPlan& plan, Network& network, PacketEnds ends,
              const std::array<PacketChannel, 2>& channels);

  /// For loading only: a port that brings `value` to a model's, for each packet of that kind.
  std::optional<std::pair<SignalId, Number>> add_setting(const PacketKind& kind,
                                                         const std::string& port,
                                                         const Node& value);

  [[nodiscard]] const std::vector<PacketKind>& kinds() const noexcept { return kinds_; }

  /// Its place among the kinds.
  [[nodiscard]] std::optional<std::size_t> find(mission::ContainerId container) const noexcept {
    return kind_of_container_[index_of(container)];
  }

  /// For loading only, once.
  PacketStream::Contents take_contents() { return std::move(contents_); }

 private:
  /// What all the packets that have a quantity say about it.
  struct Use {
    mission::Field field;
    std::string name;
    mission::Direction way;
    std::vector<std::size_t> kinds{};
  };

  std::vector<Use> find_uses();
  std::string unique_name(std::string name, const mission::Parameter& parameter);
  void add_quantity(const Use& use);
  [[nodiscard]] SignalPlan plan_of(const Use& use) const;
  std::optional<PacketPort> add_port(SignalPlan plan, const Use& use);
  bool bind(SignalPlan& plan, const std::string& port, const Node& key);
  std::uint32_t add_column(PacketStream::Column column, const Use& use);
  void check_bindings() const;

  const PacketPlan& plan_;  // For loading only, as is all but the kinds and their quantities.
  const mission::Database& database_;
  Network& network_;
  PacketEnds ends_;
  const std::array<PacketChannel, 2>& channels_;
  std::set<std::string> names_;
  std::set<InputId> fed_;
  PacketStream::Contents contents_;
  bool has_failed_ = false;

  std::vector<PacketKind> kinds_;
  std::vector<std::optional<std::size_t>> kind_of_container_;
  std::deque<PacketQuantity> quantities_;
};

}  // namespace orrery
