#include "orrery/icd/described_units.hpp"

#include "orrery/config/documents.hpp"
#include "orrery/core/text.hpp"
#include "orrery/icd/unit.hpp"
#include "orrery/sim/emulator.hpp"
#include "orrery/sim/model_list.hpp"

namespace orrery {
namespace {

using icd::Party;
using icd::Unit;

constexpr std::size_t max_units = 64;

/// The described units of one bus, and the host that they share.
class DescribedUnits final : public Station {
 public:
  DescribedUnits(Network& network, Node host) : network_(network), host_key_(std::move(host)) {}

  void add(icd::UnitPlan plan) { units_.emplace_back(network_, std::move(plan)); }

  void add_ends() override {
    const auto hosts = find_hosts();
    if (!host_key_ && !network_.kind().has_frames) {
      check_has_no_other_host();
    }
    host_ = join(hosts.empty() ? "host" : hosts.front(), Side::host, host_key_,
                 [this](const Frame& frame) { hear_from_units(frame); });
    host_.is_described = !host_key_;
    for (std::size_t spare = 1; spare < hosts.size(); ++spare) {
      join(hosts[spare], Side::host, host_key_, [](const Frame& /*unused*/) {});
    }
    for (auto& unit : units_) {
      parties_.push_back(join(unit.id(), Side::unit, unit.node(),
                              [&unit](const Frame& frame) { unit.hear(Side::host, frame); }));
    }
  }

  void attach() override {
    for (std::size_t index = 0; index < units_.size(); ++index) {
      units_[index].attach(host_, parties_[index], units_);
    }
  }

  [[nodiscard]] std::vector<PlannedFrame> planned_frames() const override {
    std::vector<PlannedFrame> frames;
    for (const auto& unit : units_) {
      unit.add_planned_frames(frames);
    }
    return frames;
  }

  void after_tick() override { std::ranges::for_each(units_, &Unit::look_for_changes); }

  SimTime act(SimTime now) override {
    auto next = never;
    for (auto& unit : units_) {
      next = std::min(next, unit.act(now));
    }
    while (!takes_turns() || std::ranges::none_of(units_, &Unit::awaits_reply)) {
      auto& unit = *std::ranges::min_element(
          units_, {}, [](const Unit& each) { return each.first_due_from_host().first; });
      const auto [due, message] = unit.first_due_from_host();
      if (due > now) {
        break;
      }
      unit.send(message);
    }
    return std::min(next, std::ranges::min_element(units_, {}, &Unit::deadline)->deadline());
  }

  [[nodiscard]] bool awaits_far_end() const noexcept override {
    return std::ranges::any_of(
        units_, [](const Unit& unit) { return unit.awaits_reply() && unit.is_real(Side::unit); });
  }

  void transfer(StateArchive& archive) override {
    for (auto& unit : units_) {
      unit.transfer(archive);
    }
  }

 private:
  /// The models and computers that `host` names.
  [[nodiscard]] std::vector<std::string> find_hosts() const {
    std::vector<std::string> hosts;
    for (const auto& item : host_key_.one_or_more()) {
      const auto name = item.text().value_or("none");
      if (name == "none" || std::ranges::count(hosts, name) > 0) {
        continue;
      }
      if (!network_.find_end(name)) {
        item.reject_unless_mistaken(
            "no model " + quoted(name) +
            " has attached to this bus; name one that calls SMIBusAttach, or a computer that has "
            "the bus in its `io`, or write none");
      }
      hosts.push_back(name);
    }
    return hosts;
  }

  /// Orrery's requests would go on the line among the flight software's.
  void check_has_no_other_host() const {
    for (const auto* computer : network_.simulation().emulators) {
      const auto& id = computer->id();
      if (network_.find_end(id) && std::ranges::count(units_, id, &Unit::id) == 0) {
        return units_.front().node().reject_unless_mistaken(
            "the computer " + id +
            " is on this line, and Orrery would play the host beside it; "
            "give the bus `host: " +
            id + "`");
      }
    }
  }

  /// On two wires, the host keeps silent while it awaits any reply.
  [[nodiscard]] bool takes_turns() const noexcept {
    return network_.kind().is_shared && !network_.kind().has_frames;
  }

  /// A simulated unit never answers for a real one, nor one unit for another that has been asked.
  void hear_from_units(const Frame& frame) {
    const bool is_from_a_unit = std::ranges::count(units_, frame.sender, &Unit::own_end) > 0;
    const auto asked = takes_turns() && host_.is_described && !network_.end(host_.end).is_real
                           ? std::ranges::find_if(units_, &Unit::awaits_reply)
                           : units_.end();
    for (auto& unit : units_) {
      const bool can_be_its = is_from_a_unit
                                  ? frame.sender == unit.own_end()
                                  : unit.is_real(Side::unit) || !network_.is_from_far_end(frame);
      if (can_be_its && (is_from_a_unit || asked == units_.end() || &*asked == &unit)) {
        unit.hear(Side::unit, frame);
      }
    }
  }

  Party join(const std::string& name, Side side, const Node& key, End::Receive hear) {
    const auto id = key.accept(network_.share_end(name, side, std::move(hear))).value_or(EndId());
    return {id, !network_.end(id).is_model};
  }

  Network& network_;
  Node host_key_;
  Party host_;
  std::deque<Unit> units_;
  std::vector<Party> parties_;
};

std::optional<icd::UnitPlan> read_unit(const Node& item, BusKeys& keys, const Network& network) {
  Mapping entry(item);
  entry.optional("description");
  const auto id_node = entry.required("id");
  const auto id = id_node.text();
  const auto address_at = [&](const char* key) -> std::optional<std::uint32_t> {
    return entry.optional(key).integer(0, UINT32_MAX);
  };
  const auto address = address_at("address");
  const auto reply_address = address_at("reply_address");
  const auto model = entry.optional("model");
  const auto ports = Mapping(entry.optional("ports")).entries();

  const auto icd = entry.required("icd");
  const auto file = icd.is_scalar() ? icd.file() : std::nullopt;
  const auto root = file ? keys.assembly.documents.open(*file, icd) : icd;
  auto description = root && icd ? icd::read_description(*root, {network.kind().has_frames, address,
                                                                 network.kind().carries_only_text})
                                 : std::nullopt;
  if (!id || !id_node.accept(check_identifier(*id)) || !description) {
    return std::nullopt;
  }
  return icd::UnitPlan{*id,
                       item,
                       std::move(*description),
                       model ? std::optional(model) : std::nullopt,
                       {ports.begin(), ports.end()},
                       {address, reply_address ? reply_address : address}};
}

}  // namespace

void read_described_units(BusKeys& keys, Network& network) {
  const auto list = keys.entry.optional("units");
  const auto host = keys.entry.optional("host");
  const auto items = list.items();
  if (items.size() > max_units) {
    return list.reject("a bus has at most " + std::to_string(max_units) + " units");
  }
  if (items.empty() && host) {
    host.reject("a host is that of the bus's `units`, and it has none");
  }
  std::vector<icd::UnitPlan> plans;
  std::size_t longest = 0;
  for (const auto& item : items) {
    if (auto plan = read_unit(item, keys, network)) {
      longest = std::max(longest, plan->description.framing.max_message);
      plans.push_back(std::move(*plan));
    }
  }
  if (plans.empty()) {
    return;
  }
  auto station = std::make_unique<DescribedUnits>(network, host);
  for (auto& plan : plans) {
    plan.description.framing.max_message = longest;  // Each hears the others' frames.
    station->add(std::move(plan));
  }
  network.add_station(std::move(station));
}

void icd_module(Registry& registry) {
  registry.codecs.push_back(&icd::unit_codec);
}

}  // namespace orrery
