#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "orrery/core/bytes.hpp"
#include "orrery/run_file/fingerprint.hpp"
#include "orrery/run_file/outputs.hpp"
#include "orrery/sim/equipment.hpp"
#include "orrery/writer/track_queue.hpp"

namespace orrery {
namespace {

/// Fingerprints do not compress, so they would be most of many a file. A part's are left out if its
/// samples are sure to give them.
struct Parts {
  std::vector<FingerprintedPart> stored;
  std::vector<FingerprintedPart> sampled;
};

/// The ports that have a sample at each digest, with the value that the digest had.
std::unordered_set<const Slot*> ports_sampled_as_digested(const Journal& journal) {
  std::unordered_set<const Slot*> ports;
  if (journal.is_paced()) {  // It may drop samples.
    return ports;
  }
  // Equipment is published only before the digest, but a bus writes at any time.
  std::unordered_set<std::string_view> equipment;
  const auto& models = journal.master().executive().models();
  for (std::size_t index = 0; index < models.size(); ++index) {
    if (dynamic_cast<const Equipment*>(&models[index]) != nullptr) {
      equipment.insert(models[index].model_id());
    }
  }
  for (const auto& [every, sampled] : journal.plan().ports_by_rate(journal.master().simulation())) {
    for (const auto& [name, slot] : sampled) {
      if (journal.plan().digest_every % every == 0 && equipment.contains(slot->model_id)) {
        ports.insert(slot);
      }
    }
  }
  return ports;
}

Parts sort_parts(const Journal& journal) {
  const auto sampled = ports_sampled_as_digested(journal);
  const auto& slots = journal.master().simulation().parameters.slots();
  Parts parts;
  for (auto& part : fingerprinted_parts(outputs_of(journal.master()))) {
    auto index = part.outputs.first;
    while (index < part.outputs.last && sampled.contains(&slots[index])) {
      ++index;
    }
    (index == part.outputs.last ? parts.sampled : parts.stored).push_back(std::move(part));
  }
  return parts;
}

/// A row in the queue is a tick's number, its digest, the stored fingerprints, four to a word, and
/// then the outputs as far as the sampled parts reach. Those are for the ticks at a block's ends:
/// the first may outlast its samples when the file is trimmed, and the last has none if it failed.
class FingerprintTrack final : public Track, public DigestObserver {
 public:
  explicit FingerprintTrack(Journal& journal)
      : settings_(journal.master().simulation().settings),
        every_(journal.plan().digest_every),
        parts_(sort_parts(journal)),
        stored_words_((parts_.stored.size() + 3) / 4),
        output_words_(parts_.sampled.empty() ? 0 : parts_.sampled.back().outputs.last_word),
        queue_(journal, std::string(digest_stream), rows_of_a_queue(journal, every_, row_width()),
               row_width()) {
    journal.master().environment().observers.of_digests.push_back(this);
  }

  void observe(std::int64_t tick_index, std::uint64_t digest,
               std::span<const Word> written) noexcept override {
    if (tick_index >= next_tick_) {
      keep(tick_index, digest, written);
    }
  }

  void drain(Batch& batch) override {
    const auto width = row_width();
    const auto rows_in_a_block = words_in_a_block / (1 + stored_words_);
    queue_.drain_in_bulk(batch, [&](std::span<const Word> rows) {
      const auto tick = static_cast<std::int64_t>(rows[0]);
      if (tick - every_ != last_tick_ || digests_.size() == rows_in_a_block) {
        flush(batch);
      }
      const auto count = rows_without_a_gap(rows, width, every_, rows_in_a_block - digests_.size());
      const auto outputs_in = [&](std::size_t row, std::vector<Word>& outputs) {
        const auto words = rows.subspan(row * width, width).last(output_words_);
        outputs.assign(words.begin(), words.end());
      };
      if (digests_.empty()) {
        outputs_in(0, first_outputs_);
      }
      outputs_in(count - 1, last_outputs_);
      for (const auto* row = rows.data(); row != rows.data() + count * width; row += width) {
        digests_.push_back(row[1]);
        rows_.insert(rows_.end(), row + 2, row + 2 + stored_words_);
      }
      last_tick_ = tick + static_cast<std::int64_t>(count - 1) * every_;
      return count;
    });
  }

  void flush(Batch& batch) override {
    if (digests_.empty()) {
      return;
    }
    const auto first_tick = last_tick_ - (std::ssize(digests_) - 1) * every_;
    const auto block = [&](std::string_view stream) {
      return Block{std::string(stream), first_tick,          last_tick_,
                   time_of(first_tick), time_of(last_tick_), std::ssize(digests_)};
    };
    batch.add_block(block(fingerprint_stream), by_part());
    batch.add_block(block(digest_stream), bytes_of(digests_));
    digests_.clear();
    rows_.clear();
  }

 private:
  static constexpr std::size_t words_in_a_block = 32 * 1024;

  /// Apart from observe(), so that a tick that is passed over costs one comparison.
  [[gnu::noinline]] void keep(std::int64_t tick_index, std::uint64_t digest,
                              std::span<const Word> written) noexcept {
    // A restored run can begin between two of the ticks that are kept.
    const auto past = tick_index == next_tick_ ? 0 : tick_index % every_;
    next_tick_ = tick_index - past + every_;
    const auto row = past == 0 ? queue_.claim(time_of(tick_index)) : std::span<Word>();
    if (row.empty()) {
      return;
    }
    row[0] = static_cast<Word>(tick_index);
    row[1] = digest;
    auto* to = std::as_writable_bytes(row.subspan(2)).data();
    for (const auto& part : parts_.stored) {
      const auto fingerprint = part.fingerprint(written);
      std::memcpy(to, &fingerprint, sizeof fingerprint);
      to += sizeof fingerprint;
    }
    std::copy_n(written.data(), output_words_, row.last(output_words_).data());
    queue_.commit();
  }

  /// Not by tick, so that the fingerprints of a model at rest take no room once compressed.
  [[nodiscard]] std::string by_part() const {
    const auto stride = stored_words_ * sizeof(Word);
    std::vector<Fingerprint> column(digests_.size());
    std::string bytes;
    for (std::size_t index = 0; index < parts_.stored.size(); ++index) {
      const auto rows = bytes_of(rows_);
      auto at = index * sizeof(Fingerprint);
      for (auto& fingerprint : column) {
        std::memcpy(&fingerprint, rows.data() + at, sizeof fingerprint);
        at += stride;
      }
      append_text(bytes, parts_.stored[index].name);
      bytes += bytes_of(column);
    }
    append_text(bytes, "");
    for (const auto& part : parts_.sampled) {
      append_text(bytes, part.name);
      append_number(bytes, part.fingerprint(first_outputs_));
      append_number(bytes, part.fingerprint(last_outputs_));
    }
    return bytes;
  }

  [[nodiscard]] std::size_t row_width() const { return 2 + stored_words_ + output_words_; }

  template <class Number>
  static std::string_view bytes_of(const std::vector<Number>& numbers) {
    // NOLINTNEXTLINE(*-reinterpret-cast): they are little-endian, as bytes.hpp asserts.
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
  }

  [[nodiscard]] SimTime time_of(std::int64_t tick) const noexcept {
    return settings_.start_time + tick * settings_.dt;
  }

  const SimulationSettings settings_;
  const std::int64_t every_;
  const Parts parts_;
  const std::size_t stored_words_;
  const std::size_t output_words_;
  std::int64_t next_tick_ = 0;  ///< The scheduler thread's.

  // The journal thread's.
  std::vector<std::uint64_t> digests_;
  std::vector<Word> rows_;  ///< The stored fingerprints, as they were in the queue.
  std::vector<Word> first_outputs_;
  std::vector<Word> last_outputs_;
  std::int64_t last_tick_ = 0;

  TrackQueue<Word> queue_;
};

}  // namespace

void add_fingerprint_track(Journal& journal) {
  journal.add<FingerprintTrack>();
}

}  // namespace orrery
