#pragma once

#include <functional>

#include "orrery/xtce/draft.hpp"

namespace orrery::xtce {

/// Gives what a ContainerRefEntry stands for.
using Inclusion = std::function<mission::Entry(Element entry)>;

/// The parameter or the argument that an entry places, or null if it is of another kind.
Variable* variable_of_entry(Draft& draft, Element entry, const Command* command);

/// From an EntryList. One that cannot be read becomes a Mistake.
mission::Entry::Group read_entries(Draft& draft, Element list, const Scope& scope,
                                   const Inclusion& include);

}  // namespace orrery::xtce
