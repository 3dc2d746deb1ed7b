#include "orrery/layout/formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_terms = 256;
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

struct Operation {
  std::string_view name;
  std::size_t takes;
  std::size_t gives;
  /// Its operands begin at `x`, and its results take their place.
  void (*apply)(double* x);
};

template <class Function>
void on_two(double* x) {
  *x = Function()(x[0], x[1]);
}

template <class Function>
void on_bits(double* x) {
  const auto a = integer_of(x[0]);
  const auto b = integer_of(x[1]);
  const bool are_whole = real_of(a.value) == x[0] && real_of(b.value) == x[1];
  *x = are_whole ? real_of(Function()(a.value, b.value)) : undefined;
}

double shifted(double number, double places) {
  return std::abs(places) < 64 ? std::floor(std::ldexp(number, static_cast<int>(places)))
                               : undefined;
}

double factorial(double number) {
  if (number < 0 || number > 170 || number != std::floor(number)) {
    return undefined;
  }
  return number < 2 ? 1 : number * factorial(number - 1);
}

/// That of Euclidean division, whose remainder is never negative.
double quotient(double dividend, double divisor) {
  return divisor < 0 ? std::ceil(dividend / divisor) : std::floor(dividend / divisor);
}

constexpr auto operations = std::to_array<Operation>({
    {"number", 0, 1, [](double* /*x*/) {}},
    {"raw", 0, 1, [](double* /*x*/) {}},
    {"*", 2, 1, on_two<std::multiplies<>>},
    {"+", 2, 1, on_two<std::plus<>>},
    {"-", 2, 1, on_two<std::minus<>>},
    {"/", 2, 1, on_two<std::divides<>>},
    {"^", 2, 1, [](double* x) { *x = std::pow(x[0], x[1]); }},
    {"y^x", 2, 1, [](double* x) { *x = std::pow(x[1], x[0]); }},
    {"ln", 1, 1, [](double* x) { *x = std::log(*x); }},
    {"log", 1, 1, [](double* x) { *x = std::log10(*x); }},
    {"e^x", 1, 1, [](double* x) { *x = std::exp(*x); }},
    {"1/x", 1, 1, [](double* x) { *x = 1 / *x; }},
    {"x!", 1, 1, [](double* x) { *x = factorial(*x); }},
    {"%", 2, 1, [](double* x) { *x = std::fmod(x[0], x[1]); }},
    {"div", 2, 1, [](double* x) { *x = quotient(x[0], x[1]); }},
    {"int", 1, 1, [](double* x) { *x = std::trunc(*x); }},
    {"abs", 1, 1, [](double* x) { *x = std::abs(*x); }},
    {"min", 2, 1, [](double* x) { *x = std::min(x[0], x[1]); }},
    {"max", 2, 1, [](double* x) { *x = std::max(x[0], x[1]); }},
    {"sin", 1, 1, [](double* x) { *x = std::sin(*x); }},
    {"cos", 1, 1, [](double* x) { *x = std::cos(*x); }},
    {"tan", 1, 1, [](double* x) { *x = std::tan(*x); }},
    {"asin", 1, 1, [](double* x) { *x = std::asin(*x); }},
    {"acos", 1, 1, [](double* x) { *x = std::acos(*x); }},
    {"atan", 1, 1, [](double* x) { *x = std::atan(*x); }},
    {"atan2", 2, 1, [](double* x) { *x = std::atan2(x[1], x[0]); }},
    {"sinh", 1, 1, [](double* x) { *x = std::sinh(*x); }},
    {"cosh", 1, 1, [](double* x) { *x = std::cosh(*x); }},
    {"tanh", 1, 1, [](double* x) { *x = std::tanh(*x); }},
    {"asinh", 1, 1, [](double* x) { *x = std::asinh(*x); }},
    {"acosh", 1, 1, [](double* x) { *x = std::acosh(*x); }},
    {"atanh", 1, 1, [](double* x) { *x = std::atanh(*x); }},
    {"swap", 2, 2, [](double* x) { std::swap(x[0], x[1]); }},
    {"drop", 1, 0, [](double* /*x*/) {}},
    {"dup", 1, 2, [](double* x) { x[1] = x[0]; }},
    {"over", 2, 3, [](double* x) { x[2] = x[0]; }},
    {"<<", 2, 1, [](double* x) { *x = shifted(x[0], x[1]); }},
    {">>", 2, 1, [](double* x) { *x = shifted(x[0], -x[1]); }},
    {"&", 2, 1, on_bits<std::bit_and<>>},
    {"|", 2, 1, on_bits<std::bit_or<>>},
    {"xor", 2, 1, on_bits<std::bit_xor<>>},
    {"~", 1, 1, [](double* x) { *x = *x == std::floor(*x) ? -1 - *x : undefined; }},
    {"&&", 2, 1, [](double* x) { *x = x[0] != 0 && x[1] != 0 ? 1 : 0; }},
    {"||", 2, 1, [](double* x) { *x = x[0] != 0 || x[1] != 0 ? 1 : 0; }},
    {"!", 1, 1, [](double* x) { *x = *x == 0 ? 1 : 0; }},
    {"==", 2, 1, on_two<std::equal_to<>>},
    {"!=", 2, 1, on_two<std::not_equal_to<>>},
    {"<", 2, 1, on_two<std::less<>>},
    {"<=", 2, 1, on_two<std::less_equal<>>},
    {">", 2, 1, on_two<std::greater<>>},
    {">=", 2, 1, on_two<std::greater_equal<>>},
});

const Operation* operation_of(const Encoding::Term& term) noexcept {
  const auto* found = std::ranges::find(operations, term.operation, &Operation::name);
  return found != operations.end() ? found : nullptr;
}

}  // namespace

Result<> check_formula(std::span<const Encoding::Term> terms) {
  if (terms.size() > max_terms) {
    return failure(fmt::format("a formula has at most {} operands and operators", max_terms));
  }
  std::size_t depth = 0;
  for (const auto& term : terms) {
    const auto* operation = operation_of(term);
    if (operation == nullptr) {
      return failure(fmt::format("unknown operator {} in a formula", quoted(term.operation)));
    }
    if (depth < operation->takes) {
      return failure(fmt::format("the operator {} needs {} operands before it, and has {}",
                                 quoted(term.operation), operation->takes, depth));
    }
    depth = depth - operation->takes + operation->gives;
  }
  if (depth != 1) {
    return failure(fmt::format("a formula in postfix order leaves one number, not {}", depth));
  }
  return {};
}

double evaluate_formula(std::span<const Encoding::Term> terms, double raw) noexcept {
  std::array<double, max_terms> stack;
  auto* top = stack.data();
  for (const auto& term : terms) {
    const auto& operation = *operation_of(term);
    top -= operation.takes;
    if (operation.takes == 0) {
      *top = operation.name == "raw" ? raw : term.number;
    }
    operation.apply(top);
    if (!std::isfinite(*top)) {
      return undefined;
    }
    top += operation.gives;
  }
  return top[-1];
}

}  // namespace orrery
