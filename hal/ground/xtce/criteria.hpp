#pragma once

#include "orrery/xtce/draft.hpp"

// What depends on the values of parameters.
namespace orrery::xtce {

/// From a RestrictionCriteria, an IncludeCondition or a ContextMatch.
mission::Criteria read_criteria(Draft& draft, Element holder, const Scope& scope);

mission::Criteria read_comparison(Draft& draft, Element comparison, const Scope& scope);

/// From an element that holds a FixedValue or a DynamicValue, and may have what `also` names.
mission::Amount read_amount(Draft& draft, Element holder, const Scope& scope,
                            std::string_view also = {});

/// An argument of the command or of one of its bases, or null.
Variable* find_argument(Draft& draft, std::string_view name, const Command* command);
Variable& get_argument(Draft& draft, Element from, const char* attribute, const Command* command);

/// Fails unless it is one value, which can be read.
mission::ParameterId id_of(const Variable& variable, Element from);

mission::Criteria negation_of(mission::Criteria criteria);

/// In bytes of memory.
std::size_t size_of(const mission::Criteria& criteria);

}  // namespace orrery::xtce
