#include "orrery/writer/input_track.hpp"

#include <algorithm>

#include "orrery/run_file/compression.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/run_file/run_writer.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

constexpr std::size_t input_block_size = std::size_t{256} << 10U;
constexpr std::size_t input_commit_size = std::size_t{4} << 20U;

/// All that the recorder can hold, and no more: a run that goes flat out must not keep the journal
/// thread from its other tracks.
constexpr int inputs_per_drain = 32'768;

/// Cuts a compressed block down to its first `count` records.
Result<> keep_first_inputs(Block& block, std::int64_t count) {
  return expand_block(block.data).map([&](const std::string& plain) {
    std::string_view rest = plain;
    InputRecord record;
    for (block.count = 0; block.count < count && decode_input(rest, record);) {
      ++block.count;
    }
    block.data = compress_block(std::string_view(plain).substr(0, plain.size() - rest.size()));
  });
}

Result<> copy_inputs(const InputStore& store, std::uint64_t count, RunWriter& writer) {
  Batch batch;
  const auto commit = [&]() -> Result<> {
    const auto committed = writer.commit(std::exchange(batch, {}));
    return committed ? Result<>() : failure(committed.error().cause, Blame::host);
  };
  auto left = static_cast<std::int64_t>(count);
  const auto copy = [&](Block block) -> Result<> {
    if (left == 0) {
      return {};
    }
    if (auto cut = block.count > left ? keep_first_inputs(block, left) : Result<>(); !cut) {
      return cut;
    }
    left -= block.count;
    batch.blocks.push_back(std::move(block));
    return batch.size() < input_commit_size ? Result<>() : commit();
  };
  return store.each(copy).and_then([&] {
    return left == 0 ? commit() : failure("some of the run's inputs are missing", Blame::host);
  });
}

}  // namespace

InputTrack::InputTrack(Journal& journal)
    : journal_(journal),
      recorder_(journal),
      open_{.stream = std::string(input_stream), .is_vital = true} {
  journal.master().simulation().environment().observers.of_inputs = &recorder_;
}

Result<> InputTrack::inherit(const RunReader& file, std::uint64_t count) {
  auto blocks = file.blocks(std::string(input_stream));
  while (inherited_ < count) {
    const auto block = blocks.next();
    if (!block || !*block) {
      return failure(block ? file.damage("some of its inputs are missing") : block.error());
    }
    for (std::string_view rest = (*block)->data; !rest.empty() && inherited_ < count;
         ++inherited_) {
      if (!add_first(rest)) {
        return failure(file.damage("an input cannot be read"));
      }
    }
  }
  return {};
}

std::function<Result<>(RunWriter&)> InputTrack::copier(std::uint64_t count) {
  take_records();
  close_block();
  return [store = store_, count](RunWriter& writer) { return copy_inputs(store, count, writer); };
}

void InputTrack::drain(Batch& batch) {
  take_records();
  hand_over(batch);
}

void InputTrack::take_records() {
  std::string_view record;
  for (auto left = inputs_per_drain; left > 0 && !(record = recorder_.take()).empty(); --left) {
    add_first(record);
  }
}

void InputTrack::flush(Batch& batch) {
  if (journal_.is_recorded()) {
    close_block();
    hand_over(batch);
  }
}

/// Takes the first of `records` off them. False if it is damaged.
bool InputTrack::add_first(std::string_view& records) {
  const auto all = records;
  if (!decode_input(records, record_)) {
    return false;
  }
  // Blocks are read in the order of their last times, and a restored run starts its models before
  // it moves to the checkpoint's time.
  open_.last_time = std::max(open_.last_time, record_.time);
  open_.last_tick = std::max(open_.last_tick, record_.ticks);
  if (open_.count++ == 0) {
    open_.first_time = open_.last_time;
    open_.first_tick = open_.last_tick;
  }
  open_.data += all.substr(0, all.size() - records.size());
  if (open_.data.size() >= input_block_size) {
    close_block();
  }
  return true;
}

void InputTrack::close_block() {
  if (open_.count == 0) {
    return;
  }
  auto compressed = compress_block(std::exchange(open_.data, {}));
  auto block = open_;
  block.data = std::move(compressed);
  open_.count = 0;
  if (const auto stored = store_.add(block); !stored) {
    journal_.warn("inputs_in_memory", "(temporary file)",
                  "the run's inputs are filling the memory, as no temporary file takes them: " +
                      stored.error().message + "; see to the folder TMPDIR, or /tmp");
  }
  if (journal_.is_recorded()) {
    closed_.push_back(std::move(block));
  }
}

void InputTrack::hand_over(Batch& batch) {
  std::ranges::move(closed_, std::back_inserter(batch.blocks));
  closed_.clear();
}

}  // namespace orrery
