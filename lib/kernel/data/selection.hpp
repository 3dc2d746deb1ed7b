#pragma once

#include <span>
#include <string>
#include <vector>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

/// How other threads read the stores. Any thread resolves names into a selection, the scheduler
/// thread captures it between two instants, and any thread reads the capture.
class Selection {
 public:
  /// Each pattern is a name, `EQUIPMENT.PORT`, or has `*` in it. A name means its OUT port, or else
  /// its first IN port. `*` matches names, and `EQUIPMENT.PORT` of each IN port that shares its
  /// name. An unknown name is an error, and so is a pattern that matches nothing.
  static Result<Selection> resolve(const ParameterStore& parameters, const CommandStore& commands,
                                   std::span<const std::string> patterns);

  [[nodiscard]] std::size_t size() const noexcept { return items_.size(); }
  [[nodiscard]] const Slot& slot(std::size_t item) const noexcept;
  /// Of that slot, in its store.
  [[nodiscard]] std::size_t index(std::size_t item) const noexcept { return items_[item].index; }
  /// As it was asked for, or matched.
  [[nodiscard]] const std::string& name(std::size_t item) const noexcept { return names_[item]; }

  /// The number of words in a capture.
  [[nodiscard]] std::size_t width() const noexcept { return width_; }

  void capture(std::span<Word> capture) const noexcept;

  [[nodiscard]] ParameterEntry entry(std::size_t item, std::span<const Word> capture) const;

 private:
  struct Item {
    const SlotTable* table;
    std::uint32_t index;
    std::uint32_t offset;
    std::uint32_t width;
    std::uint32_t position;  ///< In a capture: the stamp, and after it the value.
  };

  std::vector<Item> items_;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
};

}  // namespace orrery
