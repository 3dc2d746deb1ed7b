#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "orrery/sim/stream_codec.hpp"

namespace orrery {

/// Chooses records of one codec by their fields. It reads only the bytes, so it is cheap enough for
/// the scheduler thread, where it keeps a busy bus from crowding out the record that someone
/// awaits.
class StreamFilter {
 public:
  /// Lets a field have the value that a user has typed. A record passes if each field that has been
  /// named has one of its values.
  Result<> allow(const StreamCodec& codec, std::string_view name, std::string_view value);

  [[nodiscard]] bool passes(std::string_view bytes) const noexcept { return test(bytes, false); }

  /// Whether it has the addresses that are asked for, however it fared.
  [[nodiscard]] bool is_addressed(std::string_view bytes) const noexcept {
    return test(bytes, true);
  }

  [[nodiscard]] bool has_only_addresses() const noexcept;

  /// Whether a record could pass in which that field has that number.
  [[nodiscard]] bool allows(std::string_view name, double number) const noexcept;

  /// Empty if the field may hold anything.
  [[nodiscard]] std::span<const double> values_of(std::string_view name) const noexcept;

 private:
  struct Term {
    const StreamField* field;
    std::vector<double> values;
  };

  [[nodiscard]] bool test(std::string_view bytes, bool only_addresses) const noexcept;

  std::vector<Term> terms_;
};

}  // namespace orrery
