#include "orrery/fmi/fmu_ports.hpp"

#include <map>
#include <tuple>

namespace orrery {
namespace {

using MembersByType = std::map<FmiType, FmuBatch::Members>;

void enrol(MembersByType& batches, const FmiVariable& variable,
           const std::vector<std::uint32_t>& offsets) {
  auto& members = batches[variable.type];
  members.references.push_back(variable.reference);
  members.ports.insert(members.ports.end(), offsets.begin(), offsets.end());
}

/// Returns their offsets. Without `values`, they start at zero.
std::vector<std::uint32_t> declare_ports(FmuPlan::Variable& variable,
                                         std::span<const FmiValue> values, Ports& ports) {
  const auto& declared = *variable.declared;
  PortDefinition port{"", variable.direction(), declared.port_type(), declared.unit};
  port.unit_definition = declared.unit_definition;
  port.is_difference = declared.is_difference;
  if (port.type == ValueType::integer && port.direction == PortDirection::in) {
    std::tie(port.least, port.most) = declared.integer_range();
  } else if (port.type == ValueType::real) {
    std::tie(port.low, port.high) = declared.real_range();
  }
  std::vector<std::uint32_t> offsets;
  for (std::size_t element = 0; element < variable.count; ++element) {
    port.name = variable.ports[element];
    offsets.push_back(
        ports.add(port, values.empty() ? zero_of(port.type) : port_value(values[element])));
  }
  variable.offset = offsets.front();
  return offsets;
}

}  // namespace

FmuPorts::FmuPorts(FmuPlan& plan, FmuInstance& instance, Ports& ports, Notices& notices)
    : narrow_(notices) {
  MembersByType inputs;
  MembersByType outputs;
  MembersByType fixed_outputs;
  for (auto& variable : plan.variables) {
    if (variable.ports.empty()) {
      continue;
    }
    const auto& declared = *variable.declared;
    const bool is_known = !variable.start.empty();
    if (declared.is_driven()) {
      const bool is_input = declared.causality == Causality::input;
      const auto values =
          is_input && !is_known ? get_variable(instance, declared, variable.count) : variable.start;
      auto offsets = declare_ports(variable, values, ports);
      if (is_input && is_known && declared.type != FmiType::string) {
        enrol(inputs, declared, offsets);
      } else {
        watch(declared, std::move(offsets), instance);
      }
      continue;
    }
    const auto offsets = declare_ports(variable, variable.start, ports);
    if (declared.type == FmiType::string || declared.type == FmiType::uint64) {
      for (std::size_t element = 0; element < offsets.size(); ++element) {
        narrow_.add(offsets[element], variable.ports[element]);
      }
    }
    const bool is_given = declared.is_parameter() || declared.variability == Variability::constant;
    if (!is_given || !is_known) {
      enrol(is_given || declared.variability == Variability::fixed ? fixed_outputs : outputs,
            declared, offsets);
    }
  }

  for (auto& [type, members] : inputs) {
    inputs_.push_back(FmuBatch::sending(instance, type, std::move(members)));
  }
  for (auto& [type, members] : outputs) {
    outputs_.push_back(FmuBatch::receiving(instance, type, std::move(members), narrow_));
  }
  for (auto& [type, members] : fixed_outputs) {
    fixed_outputs_.push_back(FmuBatch::receiving(instance, type, std::move(members), narrow_));
  }
}

void FmuPorts::watch(const FmiVariable& variable, std::vector<std::uint32_t> offsets,
                     FmuInstance& instance) {
  const auto words = static_cast<std::uint32_t>(offsets.size() * width_of(variable.port_type()));
  for (std::uint32_t word = 0; word < words; ++word) {
    watched_words_.push_back(offsets.front() + word);
  }
  watched_.push_back({words, FmuBatch::sending(instance, variable.type,
                                               {{variable.reference}, std::move(offsets)})});
}

void FmuPorts::begin(Equipment& equipment, std::vector<std::uint32_t> wired_outputs) {
  narrow_.set_wired(std::move(wired_outputs));
  for (const auto offset : watched_words_) {
    sent_.push_back(word_at(offset, equipment));
  }
  carry_all(fixed_outputs_, equipment);
  receive(equipment);
}

void FmuPorts::send_changes(Equipment& equipment) {
  auto* sent = sent_.data();
  for (const auto* offset = watched_words_.data(); const auto& [words, batch] : watched_) {
    bool has_changed = false;
    for (const auto* end = offset + words; offset != end; ++offset) {
      const auto word = word_at(*offset, equipment);
      has_changed |= std::exchange(*sent++, word) != word;
    }
    if (has_changed) {
      batch->carry(equipment);
    }
  }
}

}  // namespace orrery
