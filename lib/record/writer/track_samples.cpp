#include <algorithm>

#include "orrery/run_file/sample_encoder.hpp"
#include "orrery/writer/track_queue.hpp"

namespace orrery {
namespace {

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
        queue_(journal, "samples/" + std::to_string(every),
               rows_of_a_queue(journal, every, 1 + width_), 1 + width_),
        block_(width_, queue_.most_rows_in_a_block()) {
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
      first.parameters.back().labels = slot->labels();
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
    queue_.drain_in_bulk(batch, [&](std::span<const Word> rows) {
      const auto tick = static_cast<std::int64_t>(rows.front());
      if (tick - every_ != last_tick_ || block_.room() == 0) {
        flush(batch);
      }
      const auto count = rows_without_a_gap(rows, 1 + width_, every_, block_.room());
      block_.add(&rows[1], count, 1 + width_);
      last_tick_ = tick + static_cast<std::int64_t>(count - 1) * every_;
      return count;
    });
  }

  void flush(Batch& batch) override {
    const auto count = static_cast<std::int64_t>(block_.count());
    if (count == 0) {
      return;
    }
    const auto first_tick = last_tick_ - (count - 1) * every_;
    const auto time_of = [this](auto tick) { return settings_.start_time + tick * settings_.dt; };
    batch.add_block(
        {queue_.stream(), first_tick, last_tick_, time_of(first_tick), time_of(last_tick_), count},
        block_.finish());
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
  std::vector<Stretch> stretches_;
  TrackQueue<Word> queue_;

  // The journal thread's.
  SampleEncoder block_;
  std::int64_t last_tick_ = 0;
};

}  // namespace

void add_sample_tracks(Journal& journal) {
  for (auto& [every, ports] : journal.plan().ports_by_rate(journal.master().simulation())) {
    journal.add<SampleTrack>(every, std::move(ports));
  }
}

}  // namespace orrery
