#pragma once

#include "orrery/mission/database.hpp"

namespace orrery::mission {

/// One value in a packet.
struct Reading {
  /// The commonest kinds of number, for which the bits are all that it takes to know the value.
  enum class Form : std::uint8_t { other, whole, signed_whole, single, real };

  static Form form_of(const Parameter& parameter) noexcept;

  ParameterId parameter;
  std::uint32_t start;  ///< Its first bit.
  std::uint64_t raw;    ///< Its bits; or for a text or a blob, how many it has.

  // For the decoder.
  std::uint32_t context = 0;  ///< One more than that in which it was read, if it is in a repeat.
  Form form = Form::other;
};

inline Reading::Form Reading::form_of(const Parameter& parameter) noexcept {
  const auto& encoding = parameter.encoding;
  if (parameter.kind > Parameter::Kind::flag || parameter.calibration_flaw ||
      !parameter.contexts.empty() || !parameter.validity.empty()) {
    return Form::other;
  }
  if (!encoding.is_integer()) {
    const bool is_single = encoding.kind == Encoding::Kind::floating && encoding.width == 32;
    return is_single && encoding.is_plain() ? Form::single : Form::real;
  }
  return encoding.kind == Encoding::Kind::unsigned_integer && encoding.width < 64 ? Form::whole
         : encoding.kind == Encoding::Kind::signed_integer ? Form::signed_whole
                                                           : Form::other;
}

}  // namespace orrery::mission
