#include "orrery/writer/background_writer.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

/// All that the thread uses, since a disk can hang and the thread may be left behind.
class BackgroundWriter::Shared {
 public:
  Shared(RecordingTarget target, Batch first, bool is_precious, std::size_t max_backlog)
      : target_(std::move(target)),
        is_precious_(is_precious),
        max_backlog_(max_backlog),
        first_time_(first.marks.empty() ? SimTime::min() : first.marks.front().time),
        in_hand_(std::move(first)) {}

  void work(const std::atomic<bool>& is_ending) {
    create();
    if (writer_ && target_.folder) {
      target_.folder->make_room_for_empty_run(writer_->path());
    }
    for (bool is_done = !writer_; !is_done;) {
      const bool is_last = take_batches();
      is_done = write_what_is_in_hand(is_last) ? is_last : is_ending.load();
    }
    writer_.reset();
    change([this] { status_.is_closed = true; });
  }

  Result<> await_creation() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return creation_.has_value(); });
    return *creation_;
  }

  void add(Batch batch, bool is_last) {
    change([&] {
      tally(batch.gaps);
      if (const auto backlog = waiting_size_ + size_in_hand_; backlog > max_backlog_) {
        tally(batch.shed(gap_cause::slow_disk, backlog > 4 * max_backlog_));
      }
      waiting_size_ += batch.size();
      waiting_.append(std::move(batch));
      has_last_ = has_last_ || is_last;
    });
  }

  bool await_room(Duration patience) {
    return await(patience, [this] { return waiting_size_ + size_in_hand_ <= max_backlog_ / 8; });
  }

  bool await_close(Duration patience) {
    return await(patience, [this] { return status_.is_closed; });
  }

  RecordingStatus status() {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  template <class Change>
  void change(Change make) {
    {
      const std::scoped_lock lock(mutex_);
      make();
    }
    changed_.notify_all();
  }

  template <class Condition>
  bool await(Duration patience, Condition holds) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, holds);
  }

  void tally(const std::vector<Gap>& gaps) {
    for (const auto& gap : gaps) {
      merge_gap(status_.gaps, gap);
    }
  }

  void create() {
    if (std::error_code reported_below; target_.folder) {
      create_directories(target_.folder->path, reported_below);
      in_hand_.facts[RunFolder::name_fact] = target_.file.filename().string();
    }
    auto made = RunWriter::create(target_.file, FileKind::run, target_.if_exists,
                                  std::exchange(in_hand_, {}));
    if (made) {
      writer_.emplace(std::move(*made));
      if (target_.folder) {
        writer_->keep_within(target_.folder->share_of_one_run());
        if (writer_->path() != target_.file) {  // The name was taken, and has got a number.
          in_hand_.facts[RunFolder::name_fact] = writer_->path().filename().string();
        }
      }
    }
    change([&] {
      creation_ = made ? Result<>() : failure(made.error());
      status_ = {writer_ ? writer_->path() : target_.file, writer_ ? writer_->size() : 0};
    });
  }

  /// True if the last is among them.
  bool take_batches() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !waiting_.empty() || has_last_ || size_in_hand_ > 0; });
    in_hand_.append(std::exchange(waiting_, {}));
    size_in_hand_ += std::exchange(waiting_size_, 0);
    return has_last_;
  }

  /// False if a reader's lock is in the way.
  bool write_what_is_in_hand(bool is_last) {
    make_room_in_folder();
    // A test case that is over in a moment would spend most of its time waiting for the disk.
    if (is_precious_ && !is_last) {
      writer_->make_durable();
    }
    auto written = writer_->commit(in_hand_);
    if (!written && written.error().is_locked) {
      change([this] { size_in_hand_ = std::max<std::size_t>(size_in_hand_, 1); });
      return false;
    }
    const auto gaps = written ? *written : save_what_can_be(written.error().cause, is_last);
    if (written) {
      in_hand_ = {};
    }
    const auto size = writer_->size();
    change([&] {
      tally(gaps);
      size_in_hand_ = 0;
      status_.size = size;
    });
    return true;
  }

  /// After a write that failed. What a replay needs stays in hand, for a disk that may be cleared.
  std::vector<Gap> save_what_can_be(const std::string& cause, bool is_last) {
    const auto error =
        fmt::format("cannot write {}: {}", printable(writer_->path().string()), cause);
    change([&] { status_.error = status_.error.empty() ? error : status_.error; });
    in_hand_.facts["write_error"] = cause;
    auto lost = in_hand_.shed(gap_cause::write_failed, false);
    if (writer_->commit(in_hand_)) {
      in_hand_ = {};
      return lost;
    }
    if (is_last || in_hand_.size() > 4 * max_backlog_) {
      for (const auto& gap : in_hand_.shed(gap_cause::write_failed, true)) {
        merge_gap(lost, gap);
      }
    }
    Batch note{.facts = in_hand_.facts, .gaps = in_hand_.gaps};
    note.facts.erase("summary");  // The one long fact.
    if (writer_->commit_in_place(note)) {
      in_hand_.gaps.clear();
    }
    return lost;
  }

  /// Ahead of need, so that the folder is listed only a few times in a run.
  void make_room_in_folder() {
    const auto is_later = [this](const ProgressMark& mark) { return mark.time > first_time_; };
    const bool has_run = room_made_ > 0 || std::ranges::any_of(in_hand_.marks, is_later) ||
                         !std::ranges::all_of(in_hand_.blocks, &Block::is_vital);
    if (const auto& folder = target_.folder; folder && has_run) {
      const auto need = std::min(writer_->size() + in_hand_.size(), folder->share_of_one_run());
      if (need > room_made_) {
        room_made_ = std::min(need + folder->budget / 16, folder->share_of_one_run());
        folder->make_room(writer_->path(), room_made_);
      }
    }
  }

  const RecordingTarget target_;
  const bool is_precious_;
  const std::size_t max_backlog_;
  const SimTime first_time_;

  // The thread's own.
  std::optional<RunWriter> writer_;
  Batch in_hand_;
  std::uint64_t room_made_ = 0;

  std::mutex mutex_;  ///< For all below.
  std::condition_variable changed_;
  std::optional<Result<>> creation_;
  Batch waiting_;
  std::size_t waiting_size_ = 0;
  std::size_t size_in_hand_ = 0;  ///< Zero after a write that failed: waiting would not help.
  bool has_last_ = false;
  RecordingStatus status_;
};

BackgroundWriter::BackgroundWriter(std::shared_ptr<Shared> shared)
    : shared_(std::move(shared)),
      thread_("orrery-writer",
              [shared = shared_](const auto& is_ending) { shared->work(is_ending); }) {}

BackgroundWriter::~BackgroundWriter() {
  write_last({});
}

Result<std::unique_ptr<BackgroundWriter>> BackgroundWriter::start(const RecordingTarget& target,
                                                                  Batch first, bool is_precious,
                                                                  std::size_t max_backlog) {
  auto writer = std::make_unique<BackgroundWriter>(
      std::make_shared<Shared>(target, std::move(first), is_precious, max_backlog));
  return writer->shared_->await_creation().map([&] { return std::move(writer); });
}

void BackgroundWriter::write(Batch batch) {
  shared_->add(std::move(batch), false);
}

void BackgroundWriter::write_last(Batch batch) {
  shared_->add(std::move(batch), true);
}

bool BackgroundWriter::await_room(Duration patience) const {
  return shared_->await_room(patience);
}

bool BackgroundWriter::await_close(Duration patience) const {
  return shared_->await_close(patience);
}

RecordingStatus BackgroundWriter::status() const {
  return shared_->status();
}

}  // namespace orrery
