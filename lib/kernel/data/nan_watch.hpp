#pragma once

#include <span>
#include <vector>

#include "orrery/data/wiring_map.hpp"

namespace orrery {

/// Names the port at which a NaN arises, and none of those to which it spreads. It can also give
/// every NaN the same bits: 0/0 is negative on x86-64, and positive on aarch64.
class NanWatch {
 public:
  NanWatch(ParameterStore& parameters, const CommandStore& commands, Notices& notices)
      : outputs_(parameters.slots()), commands_(commands), notices_(notices) {}

  /// Ends loading. The first `words` of the outputs are watched.
  void seal(const WiringMap& wiring, std::size_t words, bool makes_alike);

  /// For loading only: a bus copies one output to another.
  void note_copy(ParameterId copy, ParameterId original) { copies_.emplace_back(copy, original); }

  /// The outputs of the tick at `t` have been published, and the inputs are those that it had.
  void inspect(SimTime t) noexcept;

 private:
  /// The ports of one model, as indexes.
  struct Writer {
    std::vector<std::uint32_t> outputs;  ///< Its floats.
    std::vector<std::uint32_t> inputs;   ///< Likewise.
  };

  /// A float output, and whether its NaN has been seen already.
  [[nodiscard]] bool is_known(std::size_t output) const noexcept;
  [[nodiscard]] bool is_new(std::size_t output) const noexcept;
  void trace(const Writer& writer, SimTime t) noexcept;

  SlotTable& outputs_;
  const CommandStore& commands_;
  Notices& notices_;

  bool makes_alike_ = false;
  std::vector<Word> floats_;  ///< For each word, the bits of a float's magnitude, or zero.
  std::vector<Word> masks_;   ///< Likewise, but zero once the word has been NaN.
  std::vector<Writer> writers_;
  std::vector<std::optional<ParameterId>> source_of_input_;
  std::vector<std::optional<ParameterId>> source_of_output_;
  std::vector<std::pair<ParameterId, ParameterId>> copies_;
};

}  // namespace orrery
