#include "orrery/mission/values.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::mission {
namespace {

/// How far a value may be from the decimal number that a database writes for it, as a part of it.
double tolerance_of(const Encoding& encoding) noexcept {
  return !encoding.is_float() || encoding.width == 64 ? 1e-14
         : encoding.width == 16                       ? 0x1p-11
         : encoding.width == 48                       ? 0x1p-39
         : encoding.kind == Encoding::Kind::floating  ? 0x1p-24
                                                      : 0x1p-23;
}

bool satisfies(std::partial_ordering order, Comparison::Operator relation) noexcept {
  switch (relation) {
    case Comparison::Operator::equal:
      return std::is_eq(order);
    case Comparison::Operator::unequal:
      return std::is_neq(order);
    case Comparison::Operator::less:
      return std::is_lt(order);
    case Comparison::Operator::at_most:
      return std::is_lteq(order);
    case Comparison::Operator::greater:
      return std::is_gt(order);
    case Comparison::Operator::at_least:
      return std::is_gteq(order);
  }
  return false;
}

}  // namespace

std::optional<Number> value_in(const Parameter& parameter, std::size_t context,
                               std::uint64_t raw) noexcept {
  if (parameter.calibration_flaw || has_bytes(parameter)) {
    return std::nullopt;
  }
  const auto& encoding = encoding_in(parameter, context);
  const auto value = encoding.decode(raw);
  const bool is_lost = std::isnan(real_of(value)) &&
                       !(encoding.is_float() && std::isnan(real_of(encoding.raw_number(raw))));
  return is_lost ? std::nullopt : std::optional(value);
}

Range values_of(const Encoding& encoding, Range raw) {
  auto curve = encoding;
  curve.kind = Encoding::Kind::floating;
  curve.width = 64;
  if (!curve.extrapolates && !curve.points.empty()) {
    raw = {std::max(raw.low, curve.points.front().first),
           std::min(raw.high, curve.points.back().first)};
  }
  const auto low = real_of(curve.decode(std::bit_cast<std::uint64_t>(raw.low)));
  const auto high = real_of(curve.decode(std::bit_cast<std::uint64_t>(raw.high)));
  return {std::min(low, high), std::max(low, high)};
}

bool is_within(const Range& range, const Encoding& encoding, bool is_raw, Number value) noexcept {
  const auto real = real_of(value);
  const bool is_calibrated = !is_raw && !encoding.is_plain();
  if (!std::isfinite(real) || std::holds_alternative<std::int64_t>(value) ||
      !(is_calibrated || (encoding.is_float() && encoding.width < 64))) {
    return range.contains(real);
  }
  // A sum near zero still has the rounding of its terms.
  const auto offset = !is_calibrated                ? 0
                      : encoding.polynomial.empty() ? encoding.offset
                                                    : encoding.polynomial.front();
  return range.contains(real,
                        tolerance_of(encoding) * std::max(std::abs(real), std::abs(real - offset)));
}

bool is_in_range(const Parameter& parameter, const Encoding& encoding, std::uint64_t raw) noexcept {
  if (parameter.valid.empty()) {
    return true;
  }
  const auto value = parameter.are_valid_raw ? encoding.raw_number(raw) : encoding.decode(raw);
  return std::ranges::any_of(parameter.valid, [&](const Range& range) {
    return is_within(range, encoding, parameter.are_valid_raw, value);
  });
}

std::vector<std::string> valid_labels_of(const Parameter& parameter) {
  const auto& encoding = parameter.encoding;
  std::vector<std::string> texts;
  for (const auto& label : parameter.labels) {
    if (is_in_range(parameter, encoding, encoding.encode_raw(label.low).value)) {
      texts.push_back(label.text);
    }
  }
  return texts;
}

std::optional<std::uint64_t> only_bits_for(const Parameter& parameter, bool is_raw,
                                           const Datum& value) {
  const auto& encoding = parameter.encoding;
  const auto* whole = std::get_if<std::int64_t>(std::get_if<Number>(&value));
  const bool is_simple = encoding.kind <= Encoding::Kind::signed_integer && encoding.width < 64 &&
                         (is_raw || (encoding.is_plain() && parameter.contexts.empty()));
  if (whole == nullptr || has_bytes(parameter) || !is_simple) {
    return std::nullopt;
  }
  const auto [bits, fits] = encoding.encode_raw(*whole);
  return fits ? std::optional(bits) : std::nullopt;
}

Values::Values(const Database& database)
    : database_(database), slots_(database.parameters.size(), Slot::none) {}

Values::Slot Values::watch(ParameterId parameter) {
  auto& slot = slots_[index_of(parameter)];
  if (slot != Slot::none) {
    return slot;
  }
  slot = static_cast<Slot>(cells_.size());
  watched_.push_back(parameter);
  auto& cell = cells_.emplace_back();
  const auto& definition = database_[parameter];
  if (!definition.initial) {
    return slot;
  }
  if (const auto* number = std::get_if<Number>(&*definition.initial)) {
    const auto& encoding = definition.encoding;
    const auto [raw, fits] =
        definition.is_initial_raw ? encoding.encode_raw(*number) : encoding.encode(*number);
    cell = {.raw = raw, .is_known = fits ? Cell::initial : 0U};
  } else {
    cell = {.raw = digest_of(std::get<std::string>(*definition.initial)),
            .is_known = Cell::initial};
  }
  return slot;
}

std::size_t Values::watch(const Criteria& criteria) {
  for_each_reference(criteria, [this](Reference reference) { watch(reference.parameter); });
  std::size_t count = 0;
  for_each_comparison(criteria, [&](const Comparison& /*comparison*/) { ++count; });
  return count;
}

bool Values::is_valid(const Parameter& parameter) const noexcept {
  bool is_unknown = false;
  for_each_reference(parameter.validity, [&](Reference reference) {
    const auto known = cells_[index_of(slot_of(reference.parameter))].is_known;
    is_unknown = is_unknown || known == 0 || known == Cell::initial;
  });
  return (is_unknown && parameter.is_valid_if_unknown) || hold(parameter.validity);
}

std::uint64_t Values::digest_of(std::string_view bytes) noexcept {
  std::uint64_t digest = 0xCBF2'9CE4'8422'2325;  // FNV-1a
  for (const auto byte : bytes) {
    digest = (digest ^ static_cast<std::uint8_t>(byte)) * 0x100'0000'01B3;
  }
  return digest;
}

std::optional<Number> Values::number_of(Reference reference) const noexcept {
  const auto& cell = cells_[index_of(slot_of(reference.parameter))];
  const auto& parameter = database_[reference.parameter];
  if (cell.is_known == 0 || has_bytes(parameter)) {
    return std::nullopt;
  }
  return reference.is_raw ? parameter.encoding.raw_number(cell.raw)
                          : value_in(parameter, cell.context, cell.raw);
}

std::optional<std::partial_ordering> Values::order_of(const Comparison& comparison) const noexcept {
  const auto& parameter = database_[comparison.left.parameter];
  const auto* datum = std::get_if<Datum>(&comparison.right);
  const auto* other = std::get_if<Reference>(&comparison.right);
  if (has_bytes(parameter)) {
    const auto* text = std::get_if<std::string>(datum);
    const auto left = bits_of(slot_of(comparison.left.parameter));
    const auto right = other != nullptr  ? bits_of(slot_of(other->parameter))
                       : text != nullptr ? std::optional(digest_of(*text))
                                         : std::nullopt;
    if (!left || !right) {
      return std::nullopt;
    }
    return left == right ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  }
  const auto* number = std::get_if<Number>(datum);
  const auto left = number_of(comparison.left);
  const auto right = other != nullptr    ? number_of(*other)
                     : number != nullptr ? std::optional(*number)
                                         : std::nullopt;
  if (!left || !right) {
    return std::nullopt;
  }
  const auto* whole = std::get_if<std::int64_t>(&*left);
  if (const auto* other_whole = std::get_if<std::int64_t>(&*right); whole && other_whole) {
    return *whole <=> *other_whole;
  }
  const auto a = real_of(*left);
  const auto b = real_of(*right);
  const bool is_rounded =
      whole == nullptr &&
      (parameter.encoding.is_float() || !(comparison.left.is_raw || parameter.encoding.is_plain()));
  const bool is_near =
      is_rounded && std::abs(a - b) < tolerance_of(parameter.encoding) * std::abs(b);
  return is_near ? std::partial_ordering::equivalent : a <=> b;
}

bool Values::hold(const Criteria& criteria, bool if_unknown) const noexcept {
  // The first that holds decides `any`, and the first that fails decides `all`.
  for (const auto& comparison : criteria.comparisons) {
    const auto order = order_of(comparison);
    if ((order ? satisfies(*order, comparison.relation) : if_unknown) == criteria.is_any) {
      return criteria.is_any;
    }
  }
  for (const auto& part : criteria.parts) {
    if (hold(part, if_unknown) == criteria.is_any) {
      return criteria.is_any;
    }
  }
  return !criteria.is_any || criteria.empty();
}

std::optional<std::int64_t> Values::of_dynamic(const Amount& amount) const noexcept {
  const auto value = number_of(*amount.value);
  const auto sum = value ? real_of(amount.constant) + amount.slope * real_of(*value) : std::nan("");
  if (std::isnan(sum)) {
    return std::nullopt;
  }
  // A slope such as 0.1 must not make 3 into 2.
  return static_cast<std::int64_t>(std::floor(std::clamp<double>(sum, -far, far) + 1e-6));
}

std::uint32_t Values::context_of(const Parameter& parameter) const noexcept {
  for (std::uint32_t index = 0; index < parameter.contexts.size(); ++index) {
    if (hold(parameter.contexts[index].criteria)) {
      return index + 1;
    }
  }
  return 0;
}

void Values::transfer(StateArchive& archive) {
  archive.block(std::as_writable_bytes(std::span(cells_)));
}

}  // namespace orrery::mission
