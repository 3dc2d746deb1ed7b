#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/fixed_text.hpp"
#include "orrery/core/published.hpp"
#include "orrery/core/ring.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// The raw facts of a warning. What they mean is up to its kind.
struct Evidence {
  std::array<double, 3> numbers{};
  std::array<std::string_view, 2> words{};  ///< Literals, or names that last as long as the run.
  std::array<std::int64_t, 5> integers{};
};

/// A kind of warning, defined as a constant beside the code that raises it.
struct WarningKind {
  std::string_view name;
  /// Words the warning. It is called off the scheduler thread.
  std::string (*explain)(std::string_view subject, const Evidence& evidence);
};

/// How often one kind of warning was raised about one subject.
struct WarningCount {
  std::string kind;
  std::string name;
  std::uint64_t count;
  std::string message;  ///< About the first time.
};

/// One line for the log: a warning, or a model's own message if `kind` is null.
struct Notice {
  const WarningKind* kind = nullptr;
  std::string_view subject;
  SimTime time;
  std::uint64_t count = 0;
  Evidence evidence;
  FixedText text;

  [[nodiscard]] std::string message() const;
};

/// What the scheduler thread has to tell people. It records facts without allocating or formatting,
/// and another thread turns them into words.
///
/// Every warning is counted. The 1st, 10th, 100th... of each kind and subject is also logged.
class Notices {
 public:
  static constexpr std::size_t max_subjects = 4096;
  /// Beyond max_subjects, each kind gets one more tally for all its other subjects.
  static constexpr std::size_t max_tallies = max_subjects + 64;
  static constexpr std::size_t max_unread = 4096;

  /// Keeps the notices of a thread that runs models beside the scheduler thread, for raise().
  class Holder {
   public:
    virtual ~Holder() = default;

    /// A warning's `count` is the times that it is raised. False if the thread may do that itself.
    virtual bool hold(const Notice& notice) noexcept = 0;
  };

  /// For the rest of the calling thread's life.
  static void hold_by(Holder* holder) noexcept;

  /// Warns of, or says, what was held.
  void raise(const Notice& held) noexcept;

  /// Makes a text last as long as the run. For loading only.
  std::string_view keep(std::string text) { return *kept_.insert(std::move(text)).first; }

  /// The simulation time that later notices carry.
  void set_time(SimTime time) noexcept { time_ = time; }

  /// `subject` is told apart by its address, and lasts as long as the run.
  void warn(const WarningKind& kind, std::string_view subject, const Evidence& evidence = {},
            std::uint64_t times = 1) noexcept;

  /// Passes on a model's own message. One that the log has no room for is counted instead.
  void say(std::string_view speaker, std::string_view text) noexcept;

  /// While muted, warnings are counted and nothing is logged.
  void mute(bool is_muted) noexcept { is_muted_ = is_muted; }

  /// How many times warn() has been called.
  [[nodiscard]] std::uint64_t raised() const noexcept { return raised_; }

  /// For one other thread: the oldest notice not yet read.
  std::optional<Notice> next() noexcept { return unread_.pop(); }

  /// For any thread: how often a kind was raised, about any subject. It does not allocate.
  [[nodiscard]] std::uint64_t count(std::string_view kind) const noexcept;

  /// For any thread: the counts, in the order of first appearance.
  [[nodiscard]] std::vector<WarningCount> warnings() const;

  /// Notes the counts as they are now, in a vector that has room for max_tallies.
  void take_count(std::vector<std::uint64_t>& counts) const;

  /// For any thread: the warnings as they were at take_count().
  [[nodiscard]] std::vector<WarningCount> warnings(std::span<const std::uint64_t> counts) const;

  /// For loading only. Brings the counts up to those of the run that this one goes on from.
  void inherit(std::vector<WarningCount> earlier);

 private:
  struct Tally {
    const WarningKind* kind = nullptr;
    std::string_view subject;
    Evidence first;
    Published<std::uint64_t> count;
    std::uint64_t next_logged = 1;
  };

  Tally* tally_for(const WarningKind& kind, std::string_view subject,
                   const Evidence& evidence) noexcept;

  SimTime time_;
  std::uint64_t raised_ = 0;
  bool is_muted_ = false;
  std::set<std::string> kept_;
  std::vector<WarningCount> inherited_;
  std::vector<Tally> tallies_ = std::vector<Tally>(max_tallies);
  /// Released after a new tally is filled in. Only its count changes from then on.
  std::atomic<std::size_t> used_{0};
  std::vector<Tally*> by_hash_ = std::vector<Tally*>(4 * max_subjects);
  Ring<Notice> unread_{max_unread};
};

}  // namespace orrery
