#include <cstring>

#include "orrery/core/bytes.hpp"
#include "orrery/run_file/fingerprint.hpp"
#include "orrery/writer/track_queue.hpp"

namespace orrery {
namespace {

/// A row in the queue is a tick's number, its digest, and then the fingerprints, four to a word.
class FingerprintTrack final : public Track, public DigestObserver {
 public:
  explicit FingerprintTrack(Journal& journal)
      : settings_(journal.master().simulation().settings),
        every_(journal.plan().digest_every),
        parts_(fingerprinted_parts(journal.master())),
        queue_(journal, std::string(digest_stream),
               rows_of_a_queue(journal.master(), every_, row_width()), row_width()) {
    journal.master().environment().observers.of_digests.push_back(this);
  }

  void observe(std::int64_t tick_index, std::uint64_t digest,
               std::span<const Word> written) noexcept override {
    if (tick_index >= next_tick_) {
      keep(tick_index, digest, written);
    }
  }

  void drain(Batch& batch) override {
    queue_.drain(batch, [&](std::span<const Word> row) {
      const auto tick = static_cast<std::int64_t>(row[0]);
      if (tick - every_ != last_tick_ || rows_.size() + digests_.size() >= words_in_a_block) {
        flush(batch);
      }
      last_tick_ = tick;
      digests_.push_back(row[1]);
      rows_.insert(rows_.end(), row.begin() + 2, row.end());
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
    for (const auto& part : parts_) {
      const auto fingerprint = part.fingerprint(written);
      std::memcpy(to, &fingerprint, sizeof fingerprint);
      to += sizeof fingerprint;
    }
    queue_.commit();
  }

  /// Not by tick, so that the fingerprints of a model at rest take no room once compressed.
  [[nodiscard]] std::string by_part() const {
    const auto stride = (row_width() - 2) * sizeof(Word);
    std::vector<Fingerprint> column(digests_.size());
    std::string bytes;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const auto rows = bytes_of(rows_);
      auto at = index * sizeof(Fingerprint);
      for (auto& fingerprint : column) {
        std::memcpy(&fingerprint, rows.data() + at, sizeof fingerprint);
        at += stride;
      }
      append_text(bytes, parts_[index].name);
      bytes += bytes_of(column);
    }
    return bytes;
  }

  [[nodiscard]] std::size_t row_width() const { return 2 + (parts_.size() + 3) / 4; }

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
  const std::vector<FingerprintedPart> parts_;
  std::int64_t next_tick_ = 0;  ///< The scheduler thread's.

  // The journal thread's.
  std::vector<std::uint64_t> digests_;
  std::vector<Word> rows_;  ///< The fingerprints, as they were in the queue.
  std::int64_t last_tick_ = 0;

  TrackQueue<Word> queue_;
};

}  // namespace

void add_fingerprint_track(Journal& journal) {
  journal.add<FingerprintTrack>();
}

}  // namespace orrery
