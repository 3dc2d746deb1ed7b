#pragma once

#include <algorithm>
#include <string>

#include "orrery/core/ring.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {

/// For a row of `width` words at each `every` ticks: a second's worth when paced, and never more
/// than the whole run, as the memory is touched at once.
std::size_t rows_of_a_lane(SimulationMaster& master, std::int64_t every, std::size_t width);

/// Carries the rows of one stream from the scheduler thread to the journal thread. When it is full,
/// a run that is flat out waits, and a paced one drops the row and leaves a gap.
template <class T>
class Lane {
 public:
  /// A row has `width` elements.
  Lane(Journal& journal, std::string stream, std::size_t capacity, std::size_t width = 1)
      : journal_(journal),
        stream_(std::move(stream)),
        rows_per_wake_(journal.is_paced() ? SIZE_MAX : std::max<std::size_t>(capacity / 4, 1)),
        ring_(capacity, width) {}

  [[nodiscard]] const std::string& stream() const { return stream_; }

  // For the scheduler thread.

  /// A row to fill in and commit(); or an empty span, and then the row of that time is lost.
  /// What comes before the journal has started, as in restoring by replay, is no part of the run.
  std::span<T> claim(SimTime time) noexcept {
    if (!journal_.has_started()) {
      return {};
    }
    const auto row = ring_.claim();
    return row.empty() ? claim_when_full(time) : row;
  }

  void commit() noexcept {
    ring_.commit();
    if (++rows_since_wake_ == rows_per_wake_) {
      rows_since_wake_ = 0;
      journal_.wake();
    }
  }

  void push(SimTime time, const T& element) noexcept {
    if (const auto row = claim(time); !row.empty()) {
      row.front() = element;
      commit();
    }
  }

  /// For the journal thread: shows `visit` each row that is there, and adds any gap to `batch`.
  template <class Visit>
  void drain(Batch& batch, Visit visit) {
    std::span<T> row;
    for (auto left = ring_.capacity(); left > 0 && !(row = ring_.front()).empty(); --left) {
      visit(std::span<const T>(row));
      ring_.release();
    }
    if (const auto loss = loss_.get(); loss.count != reported_.get()) {
      batch.gaps.push_back({stream_, loss.first, loss.last, loss.count - reported_.get(),
                            std::string(gap_cause::overflow)});
      reported_.set(loss.count);
    }
  }

 private:
  struct Loss {
    std::int64_t count;  ///< In the whole run.
    SimTime first;       ///< No later than the first that has not been reported.
    SimTime last;
  };

  [[gnu::noinline]] std::span<T> claim_when_full(SimTime time) noexcept {
    if (journal_.wait_unless_pacing([this] { return !ring_.claim().empty(); })) {
      return ring_.claim();
    }
    const auto loss = loss_.get();
    loss_.set({loss.count + 1, loss.count == reported_.get() ? time : loss.first, time});
    return {};
  }

  Journal& journal_;
  std::string stream_;
  std::size_t rows_per_wake_;  ///< A paced thread makes no system call: the journal polls.
  std::size_t rows_since_wake_ = 0;
  PublishedRecord<Loss> loss_;
  Published<std::int64_t> reported_;
  Ring<T> ring_;
};

}  // namespace orrery
