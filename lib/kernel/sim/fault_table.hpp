#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/core/fixed_text.hpp"
#include "orrery/core/state_archive.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// A fault as a person asks for it.
struct FaultRequest {
  std::string target;
  std::string kind;
  std::optional<std::string> line{};
  std::optional<std::string> value{};
};

/// What a fault does, in the terms of its site.
struct FaultEffect {
  std::uint32_t subject = 0;
  std::uint16_t kind = 0;
  std::uint16_t scope = 0;  ///< Which of a bus's lines, or which of the ports of a name.
  double value = 0;
  std::optional<std::uint64_t> word{};  ///< A value that has to be exact, as a store holds it.
};

/// A part of the simulation in which things can be made to go wrong.
class FaultSite {
 public:
  virtual ~FaultSite() = default;

  /// Whether the name is one of this site's. For any thread.
  [[nodiscard]] virtual bool has_target(std::string_view target) const = 0;

  /// For suggestions. For any thread.
  [[nodiscard]] virtual std::vector<std::string> targets() const = 0;

  /// The request's target is one of this site's. For any thread.
  [[nodiscard]] virtual Result<FaultEffect> resolve(const FaultRequest& request) const = 0;

  /// From `time` on, exactly these are in force, oldest first. That time may lie between the last
  /// instant and this one.
  virtual void adopt(SimTime time, std::span<const FaultEffect> in_force) noexcept = 0;
};

/// Positive, and never given out twice.
enum class FaultId : std::int64_t {};

struct Fault {
  FaultId id{};
  SimTime from;
  SimTime until = never;
  bool is_in_force = false;
  std::uint32_t site = 0;
  FaultEffect effect;

  // As they were asked for, to be shown again.
  FixedText target;
  BasicFixedText<31> kind;
  BasicFixedText<7> line;
  BasicFixedText<31> value;
};

/// The faults that are in force or still to come. Each site is told when its own change.
class FaultTable {
 public:
  /// For loading only. The site lasts as long as the run.
  void add_site(FaultSite& site) { sites_.push_back(&site); }

  /// Ends loading. From here on nothing allocates, and `spare` more faults fit.
  void seal(std::size_t spare);

  /// A fault that lacks only its times. For any thread.
  [[nodiscard]] Result<Fault> prepare(const FaultRequest& request) const;

  /// `fault.from` has not passed. It begins with the first settle() at or after that.
  Attempt<FaultId> add(Fault fault) noexcept;

  /// Ends the fault of that id, or all. Returns how many there were.
  std::size_t clear(std::optional<FaultId> id, SimTime now) noexcept;

  /// Begins and expires faults up to `now`, in the order of their times.
  void settle(SimTime now) noexcept {
    while (has_change_by(now)) {
      make_next_change();
    }
  }

  [[nodiscard]] bool has_change_by(SimTime time) const noexcept {
    return next_change_ <= time && next_change_ != never;
  }

  [[nodiscard]] SimTime next_change() const noexcept { return next_change_; }
  [[nodiscard]] std::span<const Fault> faults() const noexcept { return faults_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// The scenario's own, in its order, even those that have ended. Known from seal().
  [[nodiscard]] std::span<const Fault> plan() const noexcept { return plan_; }

  /// Replaces the scenario's own that begin at `from` or later by those of `next`. One that is in
  /// both stays as it is: it keeps its id, and if it has been cleared it does not come back.
  /// Allocates.
  void replan(SimTime from, std::span<const Fault> next);

  /// Before the first instant: as if the scenario had no faults.
  void forget_plan() noexcept;

  /// Each site saves the effects that it has adopted.
  void transfer(StateArchive& archive);

 private:
  void make_next_change() noexcept;
  void make_room();

  std::vector<FaultSite*> sites_;
  std::vector<Fault> faults_;
  std::vector<Fault> plan_;
  std::vector<FaultEffect> in_force_;
  std::size_t spare_ = 0;
  std::size_t capacity_ = std::numeric_limits<std::size_t>::max();
  std::int64_t added_ = 0;
  SimTime next_change_ = never;
};

}  // namespace orrery
