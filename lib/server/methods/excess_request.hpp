#pragma once

#include "orrery/methods/call.hpp"
#include "orrery/methods/methods.hpp"

// What the methods that give a port a value have in common.
namespace orrery {

inline constexpr MethodParameter force_parameter{
    "force", MethodParameter::Type::boolean, "Lets a value beyond the limits reach a real unit.",
    false};

inline constexpr MethodParameter strict_parameter{
    "strict", MethodParameter::Type::boolean,
    "Refuses a value beyond the limits even if it reaches no real unit.", false};

/// The reply's `beyond_limits`. Throws if the call does not allow that excess.
inline Json accept_excess(const Call& call, const std::optional<Excess>& excess) {
  const bool is_forced = call.flag("force");
  const bool is_strict = call.flag("strict");
  if (!excess) {
    return nullptr;
  }
  if (const auto harmless = protect_real_units(excess); !is_forced && (is_strict || !harmless)) {
    throw RpcError{RpcCode::invalid_params,
                   harmless ? excess->description : harmless.error().message,
                   {{"beyond_limits", excess->description},
                    {"real_unit", harmless ? Json() : Json(excess->real_unit)}}};
  }
  return excess->description;
}

}  // namespace orrery
