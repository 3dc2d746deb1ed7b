#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "orrery/data/value.hpp"
#include "orrery/sim/tick.hpp"

namespace orrery {

struct Admission;
struct Input;

/// What the outside said when the simulation asked, in the middle of an instant: a card's message,
/// the outcome of a wait. The usual answer to a question is not recorded.
struct Response {
  std::string_view source;
  std::string_view topic;
  std::uint32_t ordinal = 0;  ///< How many questions on that topic came before it at its time.
  std::span<const std::int64_t> numbers{};
  std::string_view text{};
};

/// Is shown all that comes from outside, on the scheduler thread. False means that it could not
/// keep that, and fails the run.
class InputWitness {
 public:
  virtual ~InputWitness() = default;

  virtual bool see(const Input& input, const Admission& admission) noexcept = 0;
  virtual bool see(const Response& answer) noexcept = 0;
};

/// Is shown each tick once its instant is complete. It reads, and changes nothing.
class TickObserver {
 public:
  virtual ~TickObserver() = default;
  virtual void observe(const Tick& tick) noexcept = 0;
};

/// Is shown each tick as its digest is taken, before any other event at its time has run.
class DigestObserver {
 public:
  virtual ~DigestObserver() = default;

  /// `written` are the first words of the ParameterStore: those that the digest covers.
  virtual void observe(std::int64_t tick_index, std::uint64_t digest,
                       std::span<const Word> written) noexcept = 0;
};

/// Those who watch a run.
struct Observers {
  InputWitness* of_inputs = nullptr;
  std::vector<TickObserver*> of_ticks;
  std::vector<DigestObserver*> of_digests;
};

}  // namespace orrery
