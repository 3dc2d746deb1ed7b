#include <map>
#include <set>

#include <fmt/core.h>

#include "orrery/compare/diff_occurrences.hpp"
#include "orrery/compare/diff_pair.hpp"
#include "orrery/core/text.hpp"
#include "orrery/inputs/input_reader.hpp"

namespace orrery {
namespace {

/// Those of which both runs have a hash, under one key or else one name.
std::vector<std::string> files_that_differ(const RunInfo& a, const RunInfo& b) {
  const auto role = [](const SourceFile& file) {
    return file.key.empty() ? file.path.filename().string() : file.key;
  };
  std::map<std::string, std::set<std::string>> hashes_in_b;
  for (const auto& file : b.files) {
    if (!file.hash.empty()) {
      hashes_in_b[role(file)].insert(file.hash);
    }
  }
  std::set<std::string> names;
  for (const auto& file : a.files) {
    const auto hashes = hashes_in_b.find(role(file));
    if (!file.hash.empty() && hashes != hashes_in_b.end() && !hashes->second.contains(file.hash)) {
      names.insert(file.path.filename().string());
    }
  }
  return {names.begin(), names.end()};
}

/// "portable 0123456789abcdef". A file of format 1 has no fingerprint.
std::string maths_of(const RunInfo& run) {
  const auto fingerprint = run.fact("maths_fingerprint");
  return printable(
      fmt::format("{}{}{}", run.fact("maths"), fingerprint.empty() ? "" : " ", fingerprint));
}

bool have_other_maths(const RunInfo& a, const RunInfo& b) {
  return !maths_of(a).starts_with(maths_of(b)) && !maths_of(b).starts_with(maths_of(a));
}

/// What one run was made from or attached to, which another need not have been.
std::vector<std::string> circumstances_of(const RunInfo& run) {
  std::vector<std::string> words;
  words.reserve(run.overrides.size());
  for (const auto& assignment : run.overrides) {
    words.push_back("--set " + assignment);
  }
  for (const auto& unit : run.units) {
    if (unit.is_real) {
      words.push_back("a real " + unit.id);
    }
  }
  return words;
}

/// Who gave an input is left out, as that changes nothing in the run.
auto actions_in(const RunReader& run, TimeRange range) {
  return [inputs = InputReader(run), range]() mutable -> NextOccurrence {
    for (auto input = inputs.next(); input && input->time <= range.to; input = inputs.next()) {
      if (input->time >= range.from && input->is_action()) {
        return Occurrence{input->time, input->describe()};
      }
    }
    return inputs.error() ? failure(*inputs.error()) : NextOccurrence();
  };
}

void note_circumstances(const RunReader& run, const RunReader& other,
                        std::vector<std::string>& sentences) {
  auto own = circumstances_of(run.info());
  for (const auto& shared : circumstances_of(other.info())) {
    std::erase(own, shared);
  }
  if (!own.empty()) {
    sentences.push_back(
        fmt::format("only {} had {}", printable(run.path().string()), some_of(own)));
  }
}

}  // namespace

Result<std::vector<std::string>> possible_causes(const RunReader& a, const RunReader& b,
                                                 TimeRange range) {
  std::vector<std::string> sentences;
  if (const auto names = files_that_differ(a.info(), b.info()); !names.empty()) {
    sentences.push_back("the runs were made from different versions of " + some_of(names));
  }
  if (have_other_maths(a.info(), b.info())) {
    sentences.push_back(fmt::format("the runs were made with different maths: {}, and {}",
                                    maths_of(a.info()), maths_of(b.info())));
  }
  note_circumstances(a, b, sentences);
  note_circumstances(b, a, sentences);
  range = shared_part(range, a.info(), b.info());
  std::int64_t alike = 0;
  return find_first_unlike(actions_in(a, range), actions_in(b, range), alike)
      .map([&](const UnlikePair& pair) {
        if (pair.first != pair.second) {
          sentences.push_back(describe_unlike("inputs", a, b, pair));
        }
        return std::move(sentences);
      });
}

}  // namespace orrery
