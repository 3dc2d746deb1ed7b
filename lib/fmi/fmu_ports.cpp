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

/// Returns their offsets, which are consecutive. Without `values`, they start at zero.
std::vector<std::uint32_t> declare_ports(const FmuPlan::Variable& variable,
                                         std::span<const FmiValue> values, Ports& ports) {
  const auto& declared = *variable.declared;
  PortDefinition port{"", variable.direction(), declared.port_type(), declared.unit};
  if (port.type == ValueType::integer && port.direction == PortDirection::in) {
    std::tie(port.least, port.most) = declared.integer_range();
  }
  std::vector<std::uint32_t> offsets;
  for (std::size_t element = 0; element < variable.count; ++element) {
    port.name = variable.ports[element];
    offsets.push_back(
        ports.add(port, values.empty() ? zero_of(port.type) : port_value(values[element])));
  }
  return offsets;
}

}  // namespace

FmuPorts::FmuPorts(const FmuPlan& plan, FmuInstance& instance, Ports& ports, Notices& notices) {
  MembersByType inputs;
  MembersByType outputs;
  MembersByType fixed_outputs;
  for (const auto& variable : plan.variables) {
    if (variable.ports.empty()) {
      continue;
    }
    const auto& declared = *variable.declared;
    const bool is_known = !variable.start.empty();
    if (declared.is_driven()) {
      const auto values =
          is_known ? variable.start : get_variable(instance, declared, variable.count);
      auto offsets = declare_ports(variable, values, ports);
      if (is_known && declared.causality == Causality::input && declared.type != FmiType::string) {
        enrol(inputs, declared, offsets);
      } else {
        watch(declared, values, std::move(offsets), instance);
      }
      continue;
    }
    const auto offsets = declare_ports(variable, variable.start, ports);
    const bool is_given = declared.causality == Causality::parameter ||
                          declared.causality == Causality::structural_parameter ||
                          declared.variability == Variability::constant;
    if (!is_given || !is_known) {
      enrol(is_given || declared.variability == Variability::fixed ? fixed_outputs : outputs,
            declared, offsets);
    }
  }

  for (auto& [type, members] : inputs) {
    inputs_.push_back(FmuBatch::sending(instance, type, std::move(members)));
  }
  for (auto& [type, members] : outputs) {
    outputs_.push_back(FmuBatch::receiving(instance, type, std::move(members), notices));
  }
  for (auto& [type, members] : fixed_outputs) {
    fixed_outputs_.push_back(FmuBatch::receiving(instance, type, std::move(members), notices));
  }
}

void FmuPorts::watch(const FmiVariable& variable, std::span<const FmiValue> values,
                     std::vector<std::uint32_t> offsets, FmuInstance& instance) {
  const auto width = width_of(variable.port_type());
  for (const auto& value : values) {
    sent_.resize(sent_.size() + width);
    encode(port_value(value), &sent_[sent_.size() - width]);
  }
  const auto words = static_cast<std::uint32_t>(values.size() * width);
  for (std::uint32_t word = 0; word < words; ++word) {
    watched_words_.push_back(offsets.front() + word);
  }
  watched_.push_back({words, FmuBatch::sending(instance, variable.type,
                                               {{variable.reference}, std::move(offsets)})});
}

void FmuPorts::receive_initial(Equipment& equipment) {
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
