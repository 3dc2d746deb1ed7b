#include "orrery/packets/packet_ports.hpp"

#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/mission/values.hpp"
#include "orrery/packets/packet_names.hpp"

namespace orrery {
namespace {

using mission::Parameter;

/// What a check allows for a packet whose size depends on its values.
constexpr std::size_t usual_variable_size = 256;

/// As a check has it for any message whose cycle is not known.
constexpr std::chrono::seconds default_period{1};

/// "/Sat/Payload/Mode" is "Sat.Payload.Mode".
std::string dotted(std::string path) {
  std::ranges::replace(path, '/', '.');
  return path.substr(path.starts_with('.') ? 1 : 0);
}

bool is_calibrated(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::number && parameter.labels.empty() &&
         (!parameter.encoding.is_plain() || !parameter.contexts.empty() ||
          parameter.calibration_flaw);
}

ValueType raw_type_of(const Parameter& parameter) {
  return number_type(!parameter.encoding.is_float());
}

ValueType port_type_of(const Parameter& parameter) {
  if (parameter.kind != Parameter::Kind::number) {
    return parameter.kind == Parameter::Kind::flag ? ValueType::boolean : ValueType::text;
  }
  return is_calibrated(parameter) ? ValueType::real : raw_type_of(parameter);
}

std::size_t usual_size_of(const mission::Database& database,
                          const std::vector<mission::Field>& fields) {
  std::size_t bits = 0;
  for (const auto& field : fields) {
    const auto& parameter = database[field.parameter];
    const auto& extent = parameter.extent.bits;
    const bool is_number = port_type_of(parameter) != ValueType::text;
    if (field.count && (is_number || (extent && !extent->value))) {
      bits += *field.count * (is_number ? parameter.encoding.width : extent->constant);
    } else {
      bits += 8 * usual_variable_size;
    }
  }
  // Headers may be hidden, or be constants.
  return std::min<std::size_t>(bits / 8 + 24, Carriage::max_packet);
}

/// The range of the values that are valid, if that is one.
std::optional<ValidRange> valid_range_of(const Parameter& parameter) {
  if (parameter.valid.size() != 1 || (parameter.are_valid_raw && is_calibrated(parameter))) {
    return std::nullopt;
  }
  return ValidRange{parameter.valid.front().low, parameter.valid.front().high};
}

Number initial_of(const Parameter& parameter) {
  const auto* given = parameter.initial ? std::get_if<Number>(&*parameter.initial) : nullptr;
  if (given != nullptr && !(parameter.is_initial_raw && is_calibrated(parameter))) {
    return *given;
  }
  if (given != nullptr) {
    return parameter.encoding.decode(parameter.encoding.encode_raw(*given).value);
  }
  const auto range = valid_range_of(parameter);
  return range ? std::clamp(0.0, range->low, std::max(range->low, range->high)) : 0.0;
}

}  // namespace

PacketPorts::PacketPorts(const PacketPlan& plan, Network& network, PacketEnds ends,
                         const std::array<PacketChannel, 2>& channels)
    : plan_(plan),
      database_(*plan.database),
      network_(network),
      ends_(ends),
      channels_(channels),
      kind_of_container_(database_.containers.size()) {
  for (const auto& use : find_uses()) {
    add_quantity(use);
  }
  check_bindings();
}

/// A parameter of telemetry has the same ports in all its packets. An argument is its command's.
std::vector<PacketPorts::Use> PacketPorts::find_uses() {
  std::vector<Use> uses;
  std::map<std::tuple<mission::ParameterId, bool, bool>, std::size_t> of_telemetry;
  std::map<std::string, std::set<mission::ParameterId>> namesakes;
  for (const auto way : {mission::Direction::telemetry, mission::Direction::telecommand}) {
    if (!plan_.carriage.address(way)) {
      continue;
    }
    for (const auto& [container, packet] : named_packets(database_, way)) {
      const auto fields = mission::fields_of(database_, container);
      const auto kind = kind_of_container_[index_of(container)].emplace(kinds_.size());
      kinds_.push_back({container, packet, {}, usual_size_of(database_, fields)});
      contents_.kinds.push_back({packet, way});
      for (auto field : fields) {
        field.count = field.count <= max_items ? field.count : std::nullopt;
        if (way == mission::Direction::telecommand) {
          uses.push_back({field, dotted(packet) + '.' + dotted(field.name), way, {kind}});
          continue;
        }
        const auto& name = database_[field.parameter].name;
        const auto [known, is_new] = of_telemetry.try_emplace(
            {field.parameter, field.is_list, field.count.has_value()}, uses.size());
        auto& use = is_new ? uses.emplace_back(Use{field, name, way}) : uses[known->second];
        use.field.count = std::max(use.field.count, field.count);
        use.field.is_fixed = use.field.is_fixed && field.is_fixed;
        use.kinds.push_back(kind);
        namesakes[name].insert(field.parameter);
      }
    }
  }
  for (auto& use : uses) {
    if (use.way == mission::Direction::telemetry && namesakes[use.name].size() > 1) {
      use.name = dotted(database_[use.field.parameter].path);
    }
  }
  return uses;
}

/// The bus has ports of its own, such as `errors`.
std::string PacketPorts::unique_name(std::string name, const Parameter& parameter) {
  if (network_.simulation().parameters.find(network_.model_id() + '.' + name)) {
    name = parameter.path.empty() ? database_.name + '.' + name : dotted(parameter.path);
  }
  return network_.model_id() + '.' + name;
}

void PacketPorts::add_quantity(const Use& use) {
  const auto& field = use.field;
  const auto& parameter = database_[field.parameter];
  const bool is_blob = parameter.kind == Parameter::Kind::blob;
  const bool is_bound = plan_.ports.contains(use.name);
  if (use.way == mission::Direction::telecommand && field.is_fixed && !is_bound) {
    return;
  }
  const auto name =
      field.is_list ? network_.model_id() + '.' + use.name : unique_name(use.name, parameter);
  auto& quantity = quantities_.emplace_back(PacketQuantity{name, port_type_of(parameter)});
  for (const auto kind : use.kinds) {
    kinds_[kind].quantities[field.parameter] = &quantity;
  }
  if (is_blob || !field.count) {
    using enum PacketStream::Column::Shape;
    quantity.column = add_column({field.name, field.is_list ? list : single, quantity.type, is_blob,
                                  parameter.unit, parameter.labels},
                                 use);
    return;
  }
  const auto of_each_item = plan_of(use);
  for (std::size_t item = 0; item < *field.count && !has_failed_; ++item) {
    auto plan = of_each_item;
    plan.name = field.is_list ? fmt::format("{}[{}]", name, item) : name;
    SignalPlan raw{.name = plan.name + ".raw",
                   .type = raw_type_of(parameter),
                   .has_input = false,
                   .real_sender = plan.real_sender,
                   .cycle = plan.cycle,
                   .transit = plan.transit,
                   .is_sent_on_change = plan.is_sent_on_change};
    const auto bound_raw = plan_.ports.contains(raw.name.substr(network_.model_id().size() + 1));
    plan.has_input = plan.has_input && !bound_raw;
    if (const auto value = add_port(std::move(plan), use)) {
      quantity.items.push_back(
          {*value, is_calibrated(parameter) ? add_port(std::move(raw), use) : std::nullopt});
    }
  }
}

SignalPlan PacketPorts::plan_of(const Use& use) const {
  const auto& parameter = database_[use.field.parameter];
  SignalPlan plan{.unit = parameter.unit,
                  .type = port_type_of(parameter),
                  .initial = initial_of(parameter),
                  .has_input = false,
                  .real_sender = network_.real_name(ends_.sender(use.way)),
                  .real_receiver = network_.real_name(ends_.receiver(use.way))};
  if (plan.type != ValueType::real) {
    plan.labels = parameter.labels;
  }
  if (const auto range = valid_range_of(parameter)) {
    plan.low = range->low;
    plan.high = range->high;
  }
  if (plan.type != ValueType::text && parameter.contexts.empty()) {
    const auto encode = [&own = parameter.encoding,
                         is_raw = plan.type != ValueType::real](const Number& value) {
      return is_raw ? own.encode_raw(value) : own.encode(value);
    };
    plan.fits = [encode](const Number& value) { return encode(value).fits; };
    plan.as_carried = [encode, &parameter](const Number& value) {
      const auto bits = encode(value).value;
      return is_calibrated(parameter) ? parameter.encoding.decode(bits)
                                      : parameter.encoding.raw_number(bits);
    };
    // 33 steps of 0.1 are a little more than 3.3, and are in a range that ends there.
    for (const auto end : {plan.low, plan.high}) {
      if (std::isfinite(end) &&
          mission::is_in_range(parameter, parameter.encoding, encode(end).value)) {
        plan.low = std::min(plan.low, real_of(plan.as_carried(end)));
        plan.high = std::max(plan.high, real_of(plan.as_carried(end)));
      }
    }
    if (!plan.fits(plan.initial)) {  // A calibration may never give zero.
      plan.initial = plan.as_carried(plan.initial);
    }
  }
  bool has_unknown_period = false;
  for (const auto index : use.kinds) {
    const auto& kind = kinds_[index];
    if (const auto period = plan_.periods.find(kind.container); period != plan_.periods.end()) {
      plan.cycle = std::min(plan.cycle.value_or(Duration::max()), period->second);
    } else {
      has_unknown_period = true;
    }
    plan.transit = std::max(plan.transit, channels_.at(index_of(use.way)).transit(kind.usual_size));
    plan.has_input = plan.has_input ||
                     std::ranges::count(plan_.sent, kind.container, &PacketPlan::Sent::packet) > 0;
  }
  if (plan.cycle && has_unknown_period) {
    plan.cycle = std::min<Duration>(*plan.cycle, default_period);
  }
  plan.has_input = plan.has_input && !use.field.is_fixed && plan.type != ValueType::text;
  plan.is_sent_on_change = use.way == mission::Direction::telecommand && !plan.cycle;
  return plan;
}

bool PacketPorts::bind(SignalPlan& plan, const std::string& port, const Node& key) {
  const auto& wiring = network_.simulation().wiring;
  const auto source = wiring.find_source(port);
  const auto inputs = wiring.find_ports(port);
  // A value that this bus sends has ports of both ways, and one that arrives goes to the IN port.
  const bool is_own = source && inputs && port.starts_with(network_.model_id() + '.');
  if (source && !(is_own && !plan.has_input)) {
    plan.source = *source;
  } else if (inputs) {
    plan.destinations = *inputs;
    plan.shares_destinations = !fed_.insert(inputs->front()).second;
    plan.has_input = plan.has_input && !plan.shares_destinations;
  } else {
    return key.accept(source).has_value();
  }
  return true;
}

std::optional<PacketPort> PacketPorts::add_port(SignalPlan plan, const Use& use) {
  auto& simulation = network_.simulation();
  const auto& parameter = database_[use.field.parameter];
  const auto own_name = plan.name.substr(network_.model_id().size() + 1);
  const auto bound = plan_.ports.find(own_name);
  const auto& key = bound != plan_.ports.end() ? bound->second : plan_.key;
  if (names_.insert(own_name); names_.size() > max_ports) {
    has_failed_ = true;
    plan_.key.reject(fmt::format("its packets would have more than {} ports", max_ports));
    return std::nullopt;
  }
  if (bound != plan_.ports.end()) {
    if (plan.type == ValueType::text) {
      key.reject("a text is only shown; a bus carries float, int and bool between models");
      return std::nullopt;
    }
    const auto port = (*plan_.port_name)(key);
    if (!port || !bind(plan, *port, key)) {
      return std::nullopt;
    }
  } else if (!plan.has_input && simulation.srdb.find(plan.name) == nullptr) {
    // The SRDB has one direction for a name, so one that is also an IN port stays out of it.
    const bool has_range = std::isfinite(plan.low) || std::isfinite(plan.high);
    simulation.srdb.define(
        {.name = plan.name,
         .description = parameter.description,
         .unit = plan.unit,
         .type = plan.type,
         .model_id = network_.model_id(),
         .valid_range = has_range ? std::optional(ValidRange{plan.low, plan.high}) : std::nullopt,
         .labels = plan.labels});
  }
  const bool has_value = plan.has_input || plan.source;
  const auto signal = key.accept(network_.signals().declare(std::move(plan)));
  if (!signal) {
    return std::nullopt;
  }
  const auto& slot = simulation.parameters.slots()[index_of(network_.signals().copy_of(*signal))];
  return PacketPort{*signal,
                    add_column({.name = slot.port.name,
                                .type = slot.port.type,
                                .unit = slot.unit(),
                                .labels = slot.labels()},
                               use),
                    has_value};
}

std::uint32_t PacketPorts::add_column(PacketStream::Column column, const Use& use) {
  const auto index = static_cast<std::uint32_t>(contents_.columns.size());
  contents_.columns.push_back(std::move(column));
  for (const auto kind : use.kinds) {
    contents_.kinds[kind].columns.push_back(index);
  }
  return index;
}

std::optional<std::pair<SignalId, Number>> PacketPorts::add_setting(const PacketKind& kind,
                                                                    const std::string& port,
                                                                    const Node& value) {
  const auto way = database_[kind.container].direction;
  SignalPlan plan{.name = fmt::format("{}.{}.{}", network_.model_id(), dotted(kind.name), port),
                  .has_input = false,
                  .real_sender = network_.real_name(ends_.sender(way)),
                  .real_receiver = network_.real_name(ends_.receiver(way)),
                  .transit = channels_.at(index_of(way)).transit(kind.usual_size),
                  .is_sent_on_change = true};
  const auto text = value.text();
  if (!text || !bind(plan, port, value)) {
    return std::nullopt;
  }
  if (plan.source) {
    value.reject(quoted(port) + " is an OUT port; a packet can set an IN port");
    return std::nullopt;
  }
  const auto& slot = network_.simulation().commands.slots()[index_of(plan.destinations.front())];
  plan.unit = slot.unit();
  const auto typed = value.accept(parse_value(slot.port.type, *text, slot.labels()));
  const auto signal =
      typed ? value.accept(network_.signals().declare(std::move(plan))) : std::nullopt;
  if (!signal) {
    return std::nullopt;
  }
  Word word = 0;
  encode(*typed, &word);
  return std::pair(*signal, number_in(type_of(*typed), word));
}

void PacketPorts::check_bindings() const {
  for (const auto& [name, key] : plan_.ports) {
    if (!names_.contains(name)) {
      key.reject_unless_mistaken(
          "no packet of the database has such a PARAMETER or COMMAND.ARGUMENT with a port" +
          did_you_mean(name, names_));
    }
  }
}

}  // namespace orrery
