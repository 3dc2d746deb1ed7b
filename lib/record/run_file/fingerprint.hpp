#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/data/parameter_store.hpp"
#include "orrery/run_file/run_reader.hpp"

// A tick's digest tells that two runs have come apart, and its fingerprints tell in which model.
// A file has both for the same ticks, however few parameters it has. Fingerprints that follow from
// its samples are worked out when they are read. docs/replay.md gives their format.
namespace orrery {

inline constexpr std::string_view digest_stream = "digests";
inline constexpr std::string_view fingerprint_stream = "fingerprints";

using Fingerprint = std::uint16_t;
using Fingerprints = std::map<std::string, Fingerprint>;  ///< By part.

/// The outputs of one model, or in a large scenario, of several neighbours.
struct FingerprintedPart {
  std::string name;  ///< "rw_x", "rw_100 to rw_103"
  ParameterRange outputs;

  /// `written` are the words of the ParameterStore.
  [[nodiscard]] Fingerprint fingerprint(std::span<const Word> written) const noexcept {
    constexpr std::uint64_t golden = 0x9E37'79B9'7F4A'7C15;
    std::uint64_t sum = 0;
    std::uint64_t factor = golden;
    for (auto index = outputs.first_word; index < outputs.last_word; ++index) {
      sum += (written[index] ^ (written[index] >> 32U)) * factor;
      factor += 2 * golden;
    }
    return static_cast<Fingerprint>(sum >> 48U);
  }
};

/// In the order of execution. There are at most 256.
std::vector<FingerprintedPart> fingerprinted_parts(std::span<const RecordedOutput> outputs);

/// The recorded fingerprints of the tick at `time`; none if they are not in the file.
Result<Fingerprints> read_fingerprints(const RunReader& file, std::int64_t tick, SimTime time);

/// Walks the recorded digests.
class DigestCursor {
 public:
  static constexpr std::int64_t none = INT64_MAX;

  explicit DigestCursor(const RunReader& file) : blocks_(file.blocks(std::string(digest_stream))) {}

  /// The first tick from `tick` on that has one, or `none`. Ticks are asked for in order.
  std::int64_t seek(std::int64_t tick) {
    while (tick_ < tick) {
      if (++index_ < digests_.size()) {
        tick_ += every_;
      } else {
        read_block();
      }
    }
    return tick_;
  }

  /// Nothing if it is not in the file.
  std::optional<std::uint64_t> at(std::int64_t tick) {
    return seek(tick) == tick && tick != none ? std::optional(digests_[index_]) : std::nullopt;
  }

  /// Why it has ended early, if it has.
  [[nodiscard]] const std::optional<Error>& error() const noexcept { return error_; }

 private:
  void read_block();

  BlockCursor blocks_;
  std::vector<std::uint64_t> digests_;
  std::size_t index_ = 0;
  std::int64_t tick_ = -1;  ///< Of the digest at `index_`.
  std::int64_t every_ = 1;
  std::optional<Error> error_;
};

}  // namespace orrery
