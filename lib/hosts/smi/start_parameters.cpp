#include "orrery/smi/start_parameters.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {

StartParameters::StartParameters(const Node& node, LabelSource labels)
    : labels_(std::move(labels)) {
  for (const auto& [name, value] : Mapping(node).entries()) {
    add(name, value);
  }
}

void StartParameters::add(const std::string& name, const Node& node) {
  if (node.is_mapping()) {
    for (const auto& [key, value] : Mapping(node).entries()) {
      add(fmt::format("{}.{}", name, key), value);
    }
  } else if (node.is_list()) {
    for (std::size_t index = 0; const auto& item : node.items()) {
      add(fmt::format("{}[{}]", name, index++), item);
    }
  } else if (auto text = node.text();
             text && !entries_.try_emplace(name, Entry{node, std::move(*text)}).second) {
    node.reject(quoted(name) + " is given twice");
  }
}

std::optional<std::string_view> StartParameters::text(const std::string& name) {
  if (empty()) {
    return std::nullopt;
  }
  asked_.push_back(name);
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    return std::nullopt;
  }
  found->second.is_taken = true;
  return found->second.text;
}

template <class T>
std::optional<T> StartParameters::parse(const std::string& name) {
  const auto written = text(name);
  if (!written) {
    return std::nullopt;
  }
  auto value = [&] {
    if constexpr (ValueAlternative<T>) {
      return parse_start_value(type_of(T()), *written, name, labels_).map([](const Value& given) {
        return std::get<T>(given);
      });
    } else {
      return parse_duration(*written);
    }
  }();
  if (!value) {
    reject(name, std::move(value.error().message));
    return std::nullopt;
  }
  return *value;
}

std::optional<double> StartParameters::real(const std::string& name) {
  return parse<double>(name);
}

std::optional<std::int64_t> StartParameters::integer(const std::string& name) {
  return parse<std::int64_t>(name);
}

std::optional<bool> StartParameters::boolean(const std::string& name) {
  return parse<bool>(name);
}

std::optional<Duration> StartParameters::time(const std::string& name) {
  return parse<Duration>(name);
}

void StartParameters::reject(const std::string& name, std::string message) {
  if (const auto found = entries_.find(name); found != entries_.end()) {
    found->second.mistake = std::move(message);
  }
}

void StartParameters::reject_the_rest() {
  // A suggestion looks at every name, so very many of both would take very long.
  std::size_t hints_left = 20;
  for (auto& [name, entry] : entries_) {
    if (!entry.is_taken) {
      entry.mistake = "the model has no start parameter or data " + quoted(name);
      if (hints_left > 0) {
        --hints_left;
        entry.mistake += did_you_mean(name, asked_);
      }
    }
  }
  asked_ = {};
}

Result<> StartParameters::report(bool is_in_worker) {
  std::string all;
  for (const auto& [name, entry] : entries_) {
    if (entry.mistake.empty()) {
      continue;
    }
    if (is_in_worker) {
      const Mistake mistake{entry.node.place(), entry.node.path() + ": " + entry.mistake};
      all += (all.empty() ? "" : "; and ") + mistake.describe();
    } else {
      entry.node.reject(entry.mistake);
    }
  }
  return all.empty() ? Result<>() : failure(all);
}

}  // namespace orrery
