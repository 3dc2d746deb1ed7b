#pragma once

#include "orrery/config/node.hpp"
#include "orrery/layout/layout.hpp"
#include "orrery/network/frame.hpp"
#include "orrery/network/signals.hpp"

// The keys of a field, wherever a scenario describes one.
namespace orrery::icd {

std::optional<std::endian> read_byte_order(const Node& node);

/// `type`, `scale`, `offset`, `polynomial` and `points`. It has been checked, and can be inverted.
std::optional<Encoding> read_encoding(Mapping& field);

/// `{0: off, 1: on}`
std::map<std::int64_t, std::string> read_labels(const Node& node);

/// A whole number stays one.
std::optional<Number> read_number(const Node& node);

/// Letters, digits and `_`, so that it can be part of a port's name.
std::optional<std::string> read_name(const Node& node);

/// The equipment that a unit's key `model` names, or else the one with the unit's id, if any.
std::optional<std::string> find_model(const Simulation& simulation, const std::string& bus_id,
                                      const std::string& unit_id, const std::optional<Node>& key);

/// Gives a signal the model's port whose name is `name` or ends with `.name`: an OUT port as its
/// source, or else an IN port as its destination.
Result<> bind_port(SignalPlan& plan, const Simulation& simulation, const std::string& model_id,
                   const std::string& name, PortDirection direction);

/// The same for a field that one side sends, by its `port` or else by its name. One that has an
/// initial value and names no port needs none.
Result<> bind_field(SignalPlan& plan, const Simulation& simulation, const std::string& model_id,
                    const std::string& name, const std::string& port, Side from, bool has_initial);

}  // namespace orrery::icd
