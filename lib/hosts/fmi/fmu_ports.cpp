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

/// Returns the first of the list.
template <class Make>
FmuBatch* make_list(const MembersByType& batches, Make make) {
  FmuBatch* first = nullptr;
  for (auto** link = &first; const auto& [type, members] : batches) {
    *link = make(type, members);
    link = &(*link)->next;
  }
  return first;
}

/// Returns their offsets. Without `values`, they start at zero.
std::vector<std::uint32_t> declare_ports(FmuPlan::Variable& variable,
                                         std::span<const FmiValue> values, Ports& ports) {
  const auto& declared = *variable.declared;
  PortDefinition port{"", variable.direction(), declared.port_type(), declared.unit};
  port.unit_definition = declared.unit_definition;
  port.is_difference = declared.is_difference;
  for (const auto& [name, value] : declared.items) {
    (void)port.labels.add(value, name);  // Of two names for one value, the first is kept.
  }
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
  std::vector<std::pair<const FmiVariable*, std::vector<std::uint32_t>>> watched;
  std::vector<std::uint32_t> watched_words;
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
        for (auto word = offsets.front(); word < variable.offset_of(variable.count); ++word) {
          watched_words.push_back(word);
        }
        watched.emplace_back(&declared, std::move(offsets));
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

  const auto sending = [&](FmiType type, const FmuBatch::Members& members) {
    return FmuBatch::sending(instance, type, members, memory_);
  };
  const auto receiving = [&](FmiType type, const FmuBatch::Members& members) {
    return FmuBatch::receiving(instance, type, members, narrow_, memory_);
  };
  // In the order in which a step reads them, and then what it seldom does.
  watched_words_ = make_array<std::uint32_t>(watched_words.size(), memory_);
  std::ranges::copy(watched_words, watched_words_.begin());
  sent_ = make_array<Word>(watched_words.size(), memory_);
  inputs_ = make_list(inputs, sending);
  outputs_ = make_list(outputs, receiving);
  fixed_outputs_ = make_list(fixed_outputs, receiving);
  for (const auto& [variable, offsets] : watched) {
    watched_.push_back({offsets.size() * width_of(variable->port_type()),
                        sending(variable->type, {{variable->reference}, offsets})});
  }
}

void FmuPorts::begin(FmuInstance& instance, Equipment& equipment,
                     std::vector<std::uint32_t> wired_outputs) {
  narrow_.set_wired(std::move(wired_outputs));
  std::ranges::transform(watched_words_, sent_.begin(),
                         [&](auto offset) { return word_at(offset, equipment); });
  for (auto* first : {inputs_, outputs_, fixed_outputs_}) {
    for (auto* batch = first; batch != nullptr; batch = batch->next) {
      batch->bind(equipment);
    }
  }
  for (const auto& variable : watched_) {
    variable.batch->bind(equipment);
  }
  receive_all(fixed_outputs_, instance, equipment);
  receive(instance, equipment);
}

void FmuPorts::send_changes(FmuInstance& instance, Equipment& equipment) {
  auto* sent = sent_.data();
  for (const auto* offset = watched_words_.data(); const auto& [words, batch] : watched_) {
    bool has_changed = false;
    for (const auto* end = offset + words; offset != end; ++offset) {
      const auto word = word_at(*offset, equipment);
      has_changed |= std::exchange(*sent++, word) != word;
    }
    if (has_changed) {
      batch->send(instance, equipment);
    }
  }
}

}  // namespace orrery
