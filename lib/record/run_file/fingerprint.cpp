#include "orrery/run_file/fingerprint.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>

#include "orrery/core/bytes.hpp"
#include "orrery/run_file/sample_cursor.hpp"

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

std::size_t width_of_output(const RecordedOutput& output) {
  return width_of(output.type == name_of(ValueType::text) ? ValueType::text : ValueType::real);
}

/// Those of the parts with these names, from their samples. Nothing if one of those is missing.
Result<std::optional<Fingerprints>> derive_fingerprints(const RunReader& file, SimTime time,
                                                        const std::set<std::string>& names) {
  const auto& run = file.info();
  std::map<std::string_view, std::size_t> by_name;
  for (std::size_t index = 0; index < run.parameters.size(); ++index) {
    by_name.emplace(run.parameters[index].name, index);
  }
  auto parts = fingerprinted_parts(run.outputs);
  std::erase_if(parts, [&](const auto& part) { return !names.contains(part.name); });
  std::vector<std::size_t> parameters;
  for (const auto& part : parts) {
    for (auto index = part.outputs.first; index < part.outputs.last; ++index) {
      const auto found = by_name.find(run.outputs[index].name);
      if (found == by_name.end() ||
          width_of(run.parameters[found->second].type) != width_of_output(run.outputs[index])) {
        return failure(file.damage("the fingerprints need samples that it does not describe"));
      }
      parameters.push_back(found->second);
    }
  }

  SampleCursor samples(file, parameters, {time, time});
  return samples.next().map([&](bool is_sampled) -> std::optional<Fingerprints> {
    Fingerprints fingerprints;
    std::vector<Word> written;
    for (std::size_t item = 0; const auto& part : parts) {
      written.resize(part.outputs.first_word);
      for (auto index = part.outputs.first; is_sampled && index < part.outputs.last; ++index) {
        std::ranges::copy(samples.words(item++), std::back_inserter(written));
      }
      if (written.size() != part.outputs.last_word) {
        return std::nullopt;
      }
      fingerprints[part.name] = part.fingerprint(written);
    }
    return fingerprints;
  });
}

}  // namespace

std::vector<FingerprintedPart> fingerprinted_parts(std::span<const RecordedOutput> outputs) {
  std::vector<FingerprintedPart> models;
  for (std::size_t index = 0, word = 0; index < outputs.size(); ++index) {
    const auto& output = outputs[index];
    if (models.empty() || models.back().name != output.model_id) {
      models.push_back({output.model_id, {.first = index, .first_word = word}});
    }
    models.back().outputs.last = index + 1;
    models.back().outputs.last_word = word += width_of_output(output);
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

Result<Fingerprints> read_fingerprints(const RunReader& file, std::int64_t tick, SimTime time) {
  const auto block = file.blocks(std::string(fingerprint_stream), {time, time}).next();
  if (!block) {
    return failure(block.error());
  }
  Fingerprints fingerprints;
  if (!*block || tick < (*block)->first_tick || tick > (*block)->last_tick) {
    return fingerprints;
  }
  const auto every = spacing_of(**block);
  if (every == 0 || (tick - (*block)->first_tick) % every != 0) {
    return fingerprints;
  }
  const auto row = static_cast<std::size_t>((tick - (*block)->first_tick) / every);
  const auto count = static_cast<std::size_t>((*block)->count);
  ByteReader fields((*block)->data);
  for (std::string name; !fields.is_at_end() && !(name = fields.take_text()).empty();) {
    fingerprints[name] = load<Fingerprint>(fields.take_bytes(count * sizeof(Fingerprint)),
                                           row * sizeof(Fingerprint));
  }
  std::set<std::string> sampled;
  while (!fields.is_at_end()) {
    std::string name(fields.take_text());
    const auto first = fields.take<Fingerprint>();
    const auto last = fields.take<Fingerprint>();
    if (row == 0 || row == count - 1) {
      fingerprints[name] = row == 0 ? first : last;
    } else {
      sampled.insert(std::move(name));
    }
  }
  if (fields.failed()) {
    return failure(file.damage("a block of fingerprints is cut"));
  }
  if (sampled.empty()) {
    return fingerprints;
  }
  return derive_fingerprints(file, time, sampled).map([&](std::optional<Fingerprints> derived) {
    if (derived) {
      derived->merge(fingerprints);
    }
    return derived.value_or(Fingerprints());
  });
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
