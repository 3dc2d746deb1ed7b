#pragma once

#include <span>

#include "orrery/layout/encoding.hpp"

// A calibration in postfix order, with the operators of XTCE 1.2's MathOperatorsType.
namespace orrery {

Result<> check_formula(std::span<const Encoding::Term> terms);

/// Of a formula that has been checked. A NaN if one of its steps has no finite result.
double evaluate_formula(std::span<const Encoding::Term> terms, double raw) noexcept;

}  // namespace orrery
