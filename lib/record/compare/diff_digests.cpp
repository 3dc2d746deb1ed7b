#include "orrery/compare/diff_digests.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/compare/diff_pair.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/fingerprint.hpp"

namespace orrery {
namespace {

Result<std::vector<std::string>> models_that_differ(const RunReader& a, const RunReader& b,
                                                    std::int64_t tick) {
  const auto fingerprints_in = [tick](const RunReader& run) {
    return read_fingerprints(run, tick, run.info().time_of_tick(tick));
  };
  const auto in_a = fingerprints_in(a);
  const auto in_b = fingerprints_in(b);
  if (!in_a || !in_b) {
    return failure(in_a ? in_b.error() : in_a.error());
  }
  std::vector<std::string> names;
  for (const auto& [name, fingerprint] : *in_a) {
    if (const auto other = in_b->find(name); other != in_b->end() && other->second != fingerprint) {
      names.push_back(name);
    }
  }
  return names;
}

/// The last tick's is in the file's last mark, however few others were kept.
std::optional<std::uint64_t> digest_after(std::int64_t tick, DigestCursor& digests,
                                          const ProgressMark& end) {
  return tick + 1 == end.ticks ? end.digest : digests.at(tick);
}

}  // namespace

Result<DigestComparison> compare_digests(const RunReader& a, const RunReader& b) {
  const auto& end_of_a = a.info().end;
  const auto& end_of_b = b.info().end;
  if (end_of_a.ticks == end_of_b.ticks && end_of_a.digest == end_of_b.digest) {
    return DigestComparison{end_of_a.ticks};
  }
  const auto last = std::min(end_of_a.ticks, end_of_b.ticks) - 1;
  DigestCursor in_a(a);
  DigestCursor in_b(b);
  DigestComparison found;
  for (std::int64_t tick = 0; tick <= last && !found.other_tick; ++tick) {
    tick = std::min(in_b.seek(std::min(in_a.seek(tick), last)), last);
    const auto of_a = digest_after(tick, in_a, end_of_a);
    const auto of_b = digest_after(tick, in_b, end_of_b);
    if (of_a && of_a == of_b) {
      found.equal_ticks = tick + 1;
    } else if (of_a && of_b) {
      found.other_tick = tick;
    }
  }
  if (const auto& error = in_a.error() ? in_a.error() : in_b.error()) {
    return failure(*error);
  }
  if (!found.other_tick) {
    return found;
  }
  const auto tick = *found.other_tick;
  return models_that_differ(a, b, tick).map([&](const auto& models) {
    found.place = fmt::format("{} tick {}{}", tick == found.equal_ticks ? "from" : "by", tick,
                              models.empty() ? "" : ", in " + some_of(models));
    return found;
  });
}

}  // namespace orrery
