#include "orrery/sim/stream_filter.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

bool holds(std::span<const double> values, double number) noexcept {
  return std::ranges::find(values, number) != values.end();
}

Result<double> parse_field(const StreamField& field, std::string_view text) {
  const auto as_real = [](auto number) { return static_cast<double>(number); };
  if (!field.labels.empty()) {
    const auto label = std::ranges::find(field.labels, text);
    if (label == field.labels.end()) {
      return failure(
          fmt::format("expected one of {}, not {}", fmt::join(field.labels, ", "), quoted(text)));
    }
    return as_real(label - field.labels.begin());
  }
  if (field.type != StreamField::Type::integer) {
    return field.type == StreamField::Type::flag ? parse_boolean(text).map(as_real)
                                                 : parse_real(text);
  }
  const auto number = parse_integer(text);
  if (field.most > 0 && (!number || *number < 0 || *number > field.most)) {
    return failure(fmt::format("expected a number from 0 to {}, not {}", field.most, quoted(text)));
  }
  return number.map(as_real);
}

}  // namespace

Result<> StreamFilter::allow(const StreamCodec& codec, std::string_view name,
                             std::string_view value) {
  std::vector<std::string_view> others;
  for (const auto& field : codec.fields) {
    if (field.read == nullptr) {
      continue;
    }
    if (field.name != name) {
      others.push_back(field.name);
      continue;
    }
    const auto number = parse_field(field, value);
    if (!number) {
      return failure(fmt::format("{}: {}", name, number.error().message));
    }
    const auto term = std::ranges::find(terms_, &field, &Term::field);
    (term != terms_.end() ? *term : terms_.emplace_back(Term{&field, {}}))
        .values.push_back(*number);
    return {};
  }
  return failure(fmt::format("a {} cannot be chosen by {}; a filter can use {}{}", codec.noun,
                             quoted(name), others.empty() ? "none of its fields" : "",
                             fmt::join(others, ", ")));
}

bool StreamFilter::has_only_addresses() const noexcept {
  return std::ranges::all_of(terms_, [](const Term& term) { return term.field->is_address; });
}

bool StreamFilter::allows(std::string_view name, double number) const noexcept {
  const auto values = values_of(name);
  return values.empty() || holds(values, number);
}

std::span<const double> StreamFilter::values_of(std::string_view name) const noexcept {
  const auto term =
      std::ranges::find(terms_, name, [](const Term& each) { return each.field->name; });
  return term != terms_.end() ? std::span(term->values) : std::span<const double>();
}

bool StreamFilter::test(std::string_view bytes, bool only_addresses) const noexcept {
  // All addresses have to be of one party.
  bool fits_one = true;
  bool fits_other = true;
  for (const auto& [field, values] : terms_) {
    if (field->is_address || !only_addresses) {
      const auto number = field->read(bytes);
      const bool fits =
          holds(values, field->type == StreamField::Type::flag && number != 0 ? 1 : number);
      fits_one &= fits;
      fits_other &= field->read_other != nullptr ? holds(values, field->read_other(bytes)) : fits;
    }
  }
  return fits_one || fits_other;
}

}  // namespace orrery
