#include <algorithm>

#include "orrery/run_file/sample_block.hpp"
#include "orrery/writer/track_queue.hpp"

namespace orrery {
namespace {

constexpr std::size_t words_in_a_block = 128 * 1024;
constexpr std::size_t least_rows_in_a_block = 16;

std::size_t words_of(const std::vector<SampledPort>& ports) {
  std::size_t words = 0;
  for (const auto& port : ports) {
    words += width_of(port.slot->port.type);
  }
  return words;
}

/// A row in the queue is a tick's number, and then the words.
class SampleTrack final : public Track, public TickObserver {
 public:
  SampleTrack(Journal& journal, std::int64_t every, std::vector<SampledPort> ports)
      : settings_(journal.master().simulation().settings),
        every_(every),
        ports_(std::move(ports)),
        width_(words_of(ports_)),
        words_per_block_(std::max(words_in_a_block / width_, least_rows_in_a_block) * width_),
        queue_(journal, "samples/" + std::to_string(every),
               rows_of_a_queue(journal.master(), every, 1 + width_), 1 + width_) {
    for (const auto& port : ports_) {
      add_to_stretches(*port.slot, journal.master().simulation());
    }
    journal.master().environment().observers.of_ticks.push_back(this);
  }

  void begin(Batch& first) override {
    std::size_t column = 0;
    for (const auto& [name, slot] : ports_) {
      first.parameters.push_back(
          {name, slot->port.type, slot->unit(), slot->model_id, queue_.stream(), column, every_});
      if (const auto* definition = slot->definition) {
        first.parameters.back().description = definition->description;
      }
      first.parameters.back().valid_range = slot->range;
      column += width_of(slot->port.type);
    }
  }

  void observe(const Tick& tick) noexcept override {
    if (every_ != 1 && tick.index % every_ != 0) {
      return;
    }
    if (const auto row = queue_.claim(tick.t); !row.empty()) {
      auto* to = row.data();
      *to++ = static_cast<Word>(tick.index);
      for (const auto& [table, offset, size] : stretches_) {
        to = std::copy_n(table->words().data() + offset, size, to);
      }
      queue_.commit();
    }
  }

  void drain(Batch& batch) override {
    queue_.drain(batch, [&](std::span<const Word> row) {
      const auto tick = static_cast<std::int64_t>(row.front());
      if (tick - every_ != last_tick_ || rows_.size() == words_per_block_) {
        flush(batch);
      }
      last_tick_ = tick;
      rows_.insert(rows_.end(), row.begin() + 1, row.end());
    });
  }

  void flush(Batch& batch) override {
    if (rows_.empty()) {
      return;
    }
    const auto count = static_cast<std::int64_t>(rows_.size() / width_);
    const auto first_tick = last_tick_ - (count - 1) * every_;
    const auto time_of = [this](auto tick) { return settings_.start_time + tick * settings_.dt; };
    encode_samples(rows_, width_, bytes_);
    batch.add_block(
        {queue_.stream(), first_tick, last_tick_, time_of(first_tick), time_of(last_tick_), count},
        bytes_);
    rows_.clear();
  }

 private:
  /// Neighbours in a store, which one copy takes.
  struct Stretch {
    const SlotTable* table;
    std::size_t offset;
    std::size_t size;
  };

  void add_to_stretches(const Slot& slot, const Simulation& simulation) {
    const auto* table = slot.port.direction == PortDirection::in ? &simulation.commands.slots()
                                                                 : &simulation.parameters.slots();
    if (stretches_.empty() || stretches_.back().table != table ||
        stretches_.back().offset + stretches_.back().size != slot.offset) {
      stretches_.push_back({table, slot.offset, 0});
    }
    stretches_.back().size += width_of(slot.port.type);
  }

  const SimulationSettings settings_;
  const std::int64_t every_;
  const std::vector<SampledPort> ports_;
  const std::size_t width_;
  const std::size_t words_per_block_;
  std::vector<Stretch> stretches_;
  TrackQueue<Word> queue_;

  // The journal thread's.
  std::vector<Word> rows_;
  std::int64_t last_tick_ = 0;
  std::string bytes_;
};

}  // namespace

void add_sample_tracks(Journal& journal) {
  for (auto& [every, ports] : journal.plan().ports_by_rate(journal.master().simulation())) {
    journal.add<SampleTrack>(every, std::move(ports));
  }
}

}  // namespace orrery
