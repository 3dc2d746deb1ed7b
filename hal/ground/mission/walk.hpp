#pragma once

#include "orrery/mission/plan.hpp"
#include "orrery/mission/survey.hpp"

namespace orrery::mission {

inline std::optional<std::size_t> find_terminator(std::string_view bytes,
                                                  std::string_view terminator) noexcept {
  // A zero of two bytes ends UTF-16, where it must not be found across two characters.
  const std::size_t stride = terminator == std::string_view("\0\0", 2) ? 2 : 1;
  for (std::size_t at = 0; !terminator.empty() && at < bytes.size(); at += stride) {
    if (bytes.substr(at).starts_with(terminator)) {
      return at;
    }
  }
  return std::nullopt;
}

/// Where a walk through a packet stands, in bits.
struct Cursor {
  [[nodiscard]] std::int64_t size() const noexcept { return end + tail; }

  std::int64_t next = 0;
  std::int64_t end = 0;           ///< Of all that is placed from the packet's start.
  std::int64_t tail = 0;          ///< How far the entries that are placed from its end reach back.
  std::int64_t before_tail = -1;  ///< While it is among those: where it was before.
};

/// Follows the conditions, places and repeats of entries, for decoding and encoding alike. The
/// worker has these, which return whether the walk goes on:
///
///     bool take(ParameterId parameter);
///     bool take(const Entry::Constant& constant);
///     bool take(const Run& run, std::int64_t container_start);  // False: step by step instead.
template <class Worker>
class Walk {
 protected:
  enum class Halt : std::uint8_t { out_of_bits, other_packet, flaw };

  explicit Walk(const Database& described) : database(described), plan(described) {}

  void begin() noexcept {
    cursor = {};
    work_left_ = max_work;
    repeats = 0;
  }

  /// The steps of one container of a lineage, or its closing ones.
  [[gnu::always_inline]] bool walk(const std::vector<Step>& steps) noexcept {
    const bool goes_on = steps.empty() || follow(steps, 0);
    leave_tail();
    return goes_on;
  }

  /// The start of so many bits, which the cursor passes. Nothing if the packet does not have them.
  std::optional<std::size_t> claim(std::int64_t bits) noexcept {
    const auto start = cursor.next;
    cursor.next += bits;
    if (cursor.before_tail < 0) {
      cursor.end = std::max(cursor.end, cursor.next);
    }
    if (start < 0 || bits < 0 || cursor.next > limit || cursor.size() > limit) {
      halt = Halt::out_of_bits;
      return std::nullopt;
    }
    return start;
  }

  std::optional<std::int64_t> amount_of(const Amount& amount) noexcept {
    const auto value = plan.values().of(amount);
    last_dynamic = amount.value ? &amount : last_dynamic;
    if (!value) {
      fail(plan.lack_of(amount));
    }
    return value;
  }

  bool spend(std::size_t work) noexcept {
    work_left_ -= static_cast<std::int64_t>(work);
    return work_left_ >= 0 || fail(too_much_);
  }

  [[nodiscard]] bool is_spent() const noexcept { return work_left_ < 0; }

  bool fail(const Mistake& cause) noexcept {
    halt = Halt::flaw;
    flaw = &cause;
    return false;
  }

  const Database& database;
  Plan plan;
  Cursor cursor;
  std::int64_t limit = 0;   ///< Where the packet ends.
  std::size_t repeats = 0;  ///< That the walk is inside of.
  Halt halt = Halt::flaw;   ///< Why the walk did not go on.
  const Mistake* flaw = nullptr;
  const Amount* last_dynamic = nullptr;  ///< The last that depended on a value.

 private:
  Worker& worker() noexcept { return static_cast<Worker&>(*this); }

  void leave_tail() noexcept {
    if (cursor.before_tail >= 0) {
      cursor.next = std::exchange(cursor.before_tail, -1);
    }
  }

  bool follow(const std::vector<Step>& steps, std::int64_t container_start) noexcept {
    for (auto step = steps.begin(); step < steps.end();) {
      if (step->run && worker().take(*step->run, container_start)) {
        step += std::ssize(step->run->readings);
      } else if (!follow(*step++, container_start)) {
        return false;
      }
    }
    return true;
  }

  [[gnu::noinline]] bool follow(const Step& step, std::int64_t container_start) noexcept {
    const auto& entry = *step.entry;
    if (!spend(step.cost)) {
      return false;
    }
    if (!entry.condition.empty() && !plan.values().hold(entry.condition)) {
      return true;
    }
    if (!locate(entry, container_start)) {
      return false;
    }
    if (!entry.count) {
      return follow_once(step, container_start);
    }
    const auto count = amount_of(*entry.count);
    const auto gap = amount_of(entry.gap);
    if (!count || !gap || !claim(std::min<std::int64_t>(*count, 0))) {
      return false;
    }
    ++repeats;
    bool goes_on = true;
    for (std::int64_t item = 0; goes_on && item < *count; ++item) {
      cursor.next += item > 0 ? *gap : 0;
      goes_on = spend(step.cost) && follow_once(step, container_start);
    }
    --repeats;
    return goes_on;
  }

  bool locate(const Entry& entry, std::int64_t container_start) noexcept {
    const auto offset = amount_of(entry.offset);
    if (!offset) {
      return false;
    }
    if (entry.origin == Entry::Origin::previous_entry) {
      cursor.next += *offset;
    } else if (entry.origin == Entry::Origin::packet_end && *offset != 0) {
      cursor.before_tail = cursor.before_tail < 0 ? cursor.next : cursor.before_tail;
      cursor.tail = std::max(cursor.tail, *offset);
      cursor.next = limit - *offset;
    } else {
      cursor.before_tail = -1;
      cursor.next = *offset + (entry.origin == Entry::Origin::container_start ? container_start
                               : entry.origin == Entry::Origin::packet_end    ? cursor.end
                                                                              : 0);
    }
    return claim(0).has_value();
  }

  bool follow_once(const Step& step, std::int64_t container_start) noexcept {
    const auto& what = step.entry->what;
    if (step.parts != nullptr) {
      const auto start = std::holds_alternative<ContainerId>(what) ? cursor.next : container_start;
      return follow(step.parts->steps, start) &&
             (step.parts->closing.empty() || follow(step.parts->closing, start));
    }
    if (const auto* parameter = std::get_if<ParameterId>(&what)) {
      return worker().take(*parameter);
    }
    if (const auto* constant = std::get_if<Entry::Constant>(&what)) {
      return worker().take(*constant);
    }
    return fail(*std::get_if<Mistake>(&what));
  }

  std::int64_t work_left_ = 0;
  Mistake too_much_{{database.name},
                    "the packet takes more than " + std::to_string(max_work) +
                        " entries, repeats and comparisons"};
};

}  // namespace orrery::mission
