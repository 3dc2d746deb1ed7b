#include "orrery/run_file/fingerprint.hpp"

#include <algorithm>
#include <cstring>

#include "orrery/core/bytes.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_fingerprinted_parts = 256;

/// The ticks between two of a block's records; 0 if they cannot be evenly spaced.
std::int64_t spacing_of(const Block& block) {
  if (block.count < 1 || block.first_tick < 0 || block.last_tick < block.first_tick) {
    return 0;
  }
  const auto span = block.last_tick - block.first_tick;
  if (block.count == 1) {
    return span == 0 ? 1 : 0;
  }
  return span % (block.count - 1) == 0 ? span / (block.count - 1) : 0;
}

}  // namespace

std::vector<FingerprintedPart> fingerprinted_parts(const SimulationMaster& master) {
  const auto& slots = master.simulation().parameters.slots();
  std::vector<FingerprintedPart> models;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const auto& slot = slots[index];
    if (slot.offset >= master.executive().digested_words()) {
      break;
    }
    if (models.empty() || models.back().name != slot.model_id) {
      models.push_back({slot.model_id, {.first = index, .first_word = slot.offset}});
    }
    models.back().outputs.last = index + 1;
    models.back().outputs.last_word = slot.offset + width_of(slot.port.type);
  }

  const auto in_a_part = (models.size() + max_fingerprinted_parts - 1) / max_fingerprinted_parts;
  std::vector<FingerprintedPart> parts;
  for (std::size_t first = 0; first < models.size(); first += in_a_part) {
    const auto& last = models[std::min(first + in_a_part, models.size()) - 1];
    auto& part = parts.emplace_back(models[first]);
    part.name += &last != &models[first] ? " to " + last.name : "";
    part.outputs.last = last.outputs.last;
    part.outputs.last_word = last.outputs.last_word;
  }
  return parts;
}

Result<std::map<std::string, Fingerprint>> read_fingerprints(const RunReader& file,
                                                             std::int64_t tick, SimTime time) {
  const auto block = file.blocks(std::string(fingerprint_stream), {time, time}).next();
  if (!block) {
    return failure(block.error());
  }
  std::map<std::string, Fingerprint> fingerprints;
  if (!*block || tick < (*block)->first_tick || tick > (*block)->last_tick) {
    return fingerprints;
  }
  const auto every = spacing_of(**block);
  if (every == 0 || (tick - (*block)->first_tick) % every != 0) {
    return fingerprints;
  }
  const auto row = static_cast<std::size_t>((tick - (*block)->first_tick) / every);
  for (ByteReader fields((*block)->data); !fields.is_at_end();) {
    const std::string name(fields.take_text());
    ByteReader column(
        fields.take_bytes(static_cast<std::size_t>((*block)->count) * sizeof(Fingerprint)));
    column.take_bytes(row * sizeof(Fingerprint));
    fingerprints[name] = column.take<Fingerprint>();
    if (column.failed()) {
      return failure(file.damage("a block of fingerprints is cut"));
    }
  }
  return fingerprints;
}

void DigestCursor::read_block() {
  tick_ = none;
  index_ = 0;
  const auto block = blocks_.next();
  if (!block || !*block) {
    error_ = block ? std::nullopt : std::optional(block.error());
    return;
  }
  const auto& bytes = (*block)->data;
  digests_.resize(bytes.size() / sizeof(std::uint64_t));
  every_ = spacing_of(**block);
  if (every_ == 0 || std::ssize(digests_) != (*block)->count) {
    error_ = blocks_.reader().damage("a block of digests does not fit its ticks");
    return;
  }
  std::memcpy(digests_.data(), bytes.data(), digests_.size() * sizeof(std::uint64_t));
  tick_ = (*block)->first_tick;
}

}  // namespace orrery
