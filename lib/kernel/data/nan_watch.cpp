#include "orrery/data/nan_watch.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

namespace orrery {
namespace {

constexpr Word magnitude_bits = ~Word{0} >> 1U;

/// Only a NaN's magnitude is above that of infinity, so only that carries into the top bit.
constexpr Word carry_if_nan(Word word, Word mask) {
  constexpr auto infinity = std::bit_cast<Word>(std::numeric_limits<double>::infinity());
  return (word & mask) + (magnitude_bits - infinity);
}

bool has_nan(const Word* words, std::span<const Word> masks) noexcept {
  Word carries = 0;
#pragma omp simd reduction(| : carries)
  for (std::size_t index = 0; index < masks.size(); ++index) {
    carries |= carry_if_nan(words[index], masks[index]);
  }
  return carries > magnitude_bits;
}

void make_nans_alike(Word* words, std::span<const Word> masks) noexcept {
  constexpr Word the_nan = 0x7FF8'0000'0000'0000;
#pragma omp simd
  for (std::size_t index = 0; index < masks.size(); ++index) {
    const Word all_if_nan = 0 - (carry_if_nan(words[index], masks[index]) >> 63U);
    words[index] ^= (words[index] ^ the_nan) & all_if_nan;
  }
}

constexpr WarningKind nan_in_output{
    "nan", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "{} became NaN at {} s, in {} or by a fault on that port; no input of that model was NaN",
          name, format_seconds(Duration(evidence.integers[0])), evidence.words[0]);
    }};

constexpr WarningKind nan_in_input{"nan", [](std::string_view name, const Evidence& evidence) {
                                     return fmt::format(
                                         "{} held NaN at {} s, from {}, and {} became NaN", name,
                                         format_seconds(Duration(evidence.integers[0])),
                                         evidence.words[0], evidence.words[1]);
                                   }};

}  // namespace

void NanWatch::seal(const WiringMap& wiring, std::size_t words, bool makes_alike) {
  makes_alike_ = makes_alike;
  masks_.assign(words, 0);
  std::unordered_map<std::string_view, std::size_t> writer_of;
  for (std::uint32_t index = 0; index < outputs_.size(); ++index) {
    const auto& slot = outputs_[index];
    if (slot.port.type == ValueType::real && slot.offset < words) {
      masks_[slot.offset] = magnitude_bits;
      const auto writer = writer_of.try_emplace(slot.model_id, writer_of.size()).first->second;
      writers_.resize(writer_of.size());
      writers_[writer].outputs.push_back(index);
    }
  }
  floats_ = masks_;
  const auto& inputs = commands_.slots();
  for (std::uint32_t index = 0; index < inputs.size(); ++index) {
    const auto writer = writer_of.find(inputs[index].model_id);
    if (writer != writer_of.end() && inputs[index].port.type == ValueType::real &&
        !commands_.is_relay(static_cast<InputId>(index))) {
      writers_[writer->second].inputs.push_back(index);
    }
  }
  source_of_input_.resize(inputs.size());
  for (const auto& wire : wiring.wires()) {
    source_of_input_[index_of(wire.to)] = wire.from;
  }
  source_of_output_.resize(outputs_.size());
  for (const auto& [copy, original] : copies_) {
    source_of_output_[index_of(copy)] = original;
  }
}

void NanWatch::inspect(SimTime t) noexcept {
  auto* words = outputs_.words().data();
  if (!has_nan(words, floats_)) {
    return;
  }
  if (makes_alike_) {
    make_nans_alike(words, floats_);
  }
  if (!has_nan(words, masks_)) {
    return;
  }
  for (const auto& writer : writers_) {
    trace(writer, t);
  }
  // Only now, as no NaN of this tick can be the cause of another.
  for (std::size_t index = 0; index < masks_.size(); ++index) {
    masks_[index] = carry_if_nan(words[index], masks_[index]) > magnitude_bits ? 0 : masks_[index];
  }
}

bool NanWatch::is_known(std::size_t output) const noexcept {
  const auto& slot = outputs_[output];
  return slot.port.type == ValueType::real && slot.offset < masks_.size() &&
         masks_[slot.offset] == 0;
}

bool NanWatch::is_new(std::size_t output) const noexcept {
  const auto offset = outputs_[output].offset;
  const auto original = source_of_output_[output];
  return carry_if_nan(outputs_.words()[offset], masks_[offset]) > magnitude_bits &&
         !(original && is_known(index_of(*original)));
}

void NanWatch::trace(const Writer& writer, SimTime t) noexcept {
  const auto first = std::ranges::find_if(writer.outputs, [&](auto each) { return is_new(each); });
  if (first == writer.outputs.end()) {
    return;
  }
  const auto& output = outputs_[*first];
  const auto& inputs = commands_.slots();
  const auto held = std::ranges::find_if(writer.inputs, [&](auto input) {
    return std::isnan(decode<double>(&inputs.words()[inputs[input].offset]));
  });
  Evidence evidence{.words = {output.model_id, output.port.name},
                    .integers = {t.time_since_epoch().count()}};
  if (held == writer.inputs.end()) {
    notices_.warn(nan_in_output, output.port.name, evidence);
    return;
  }
  const auto source = source_of_input_[index_of(commands_.entrance(static_cast<InputId>(*held)))];
  if (source && is_known(index_of(*source))) {
    return;
  }
  evidence.words[0] = "a command, a fault, a link or an initial value";
  notices_.warn(nan_in_input, inputs[*held].port.name, evidence);
}

}  // namespace orrery
