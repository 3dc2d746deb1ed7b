#include "orrery/core/notices.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace orrery {
namespace {

constexpr std::string_view other_subjects = "(others)";

constexpr WarningKind log_dropped{
    "log_dropped", [](std::string_view speaker, const Evidence& /*unused*/) {
      return std::string(speaker) + " logs faster than the log is written; messages were dropped";
    }};

constinit thread_local Notices::Holder* holder_of_this_thread = nullptr;

/// By kind and subject.
auto rows_of(const std::vector<WarningCount>& warnings) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> rows;
  for (std::size_t row = 0; row < warnings.size(); ++row) {
    rows.try_emplace({warnings[row].kind, warnings[row].name}, row);
  }
  return rows;
}

}  // namespace

std::string Notice::message() const {
  if (kind == nullptr) {
    return std::string(subject) + ": " + std::string(text.view());
  }
  const auto sentence = kind->explain(subject, evidence);
  return count > 1 ? sentence + " (" + std::to_string(count) + " times so far)" : sentence;
}

void Notices::hold_by(Holder* holder) noexcept {
  holder_of_this_thread = holder;
}

void Notices::raise(const Notice& held) noexcept {
  if (held.kind != nullptr) {
    warn(*held.kind, held.subject, held.evidence, held.count);
  } else {
    say(held.subject, held.text.view());
  }
}

void Notices::warn(const WarningKind& kind, std::string_view subject, const Evidence& evidence,
                   std::uint64_t times) noexcept {
  auto* holder = holder_of_this_thread;
  if (holder != nullptr && holder->hold({&kind, subject, time_, times, evidence})) {
    return;
  }
  ++raised_;
  auto* tally = tally_for(kind, subject, evidence);
  if (tally == nullptr) {
    return;
  }
  tally->count += times;
  const auto count = tally->count.get();
  if (count >= tally->next_logged && !is_muted_ &&
      unread_.push({&kind, subject, time_, count, evidence})) {
    while (tally->next_logged <= count) {
      tally->next_logged *= 10;
    }
  }
}

void Notices::say(std::string_view speaker, std::string_view text) noexcept {
  if (is_muted_) {
    return;
  }
  do {  // A long message goes as several lines.
    const auto piece = fitted(text, FixedText::capacity);
    const Notice line{.subject = speaker, .time = time_, .text = FixedText(piece)};
    auto* holder = holder_of_this_thread;
    if ((holder == nullptr || !holder->hold(line)) && !unread_.push(line)) {
      warn(log_dropped, speaker);
      return;
    }
    text.remove_prefix(piece.empty() ? text.size() : piece.size());
  } while (!text.empty());
}

std::uint64_t Notices::count(std::string_view kind) const noexcept {
  std::uint64_t total = 0;
  for (const auto& tally : std::span(tallies_).first(used_.load(std::memory_order_acquire))) {
    total += tally.kind->name == kind ? tally.count.get() : 0;
  }
  return total;
}

std::vector<WarningCount> Notices::warnings() const {
  std::vector<std::uint64_t> counts;
  take_count(counts);
  return warnings(counts);
}

void Notices::take_count(std::vector<std::uint64_t>& counts) const {
  counts.clear();
  for (const auto& tally : std::span(tallies_).first(used_.load(std::memory_order_acquire))) {
    counts.push_back(tally.count.get());
  }
}

std::vector<WarningCount> Notices::warnings(std::span<const std::uint64_t> counts) const {
  auto all = inherited_;
  // Tallies go by address, so equal names from two places meet only here.
  auto rows = rows_of(inherited_);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const auto& tally = tallies_[index];
    const auto [row, is_new] = rows.try_emplace({tally.kind->name, tally.subject}, all.size());
    if (is_new) {
      all.push_back({std::string(tally.kind->name), std::string(tally.subject), 0,
                     tally.kind->explain(tally.subject, tally.first)});
    }
    all[row->second].count += counts[index];
  }
  return all;
}

void Notices::inherit(std::vector<WarningCount> earlier) {
  // What loading or a replay has raised again is not to count twice.
  const auto rows = rows_of(earlier);
  for (const auto& own : warnings()) {
    if (const auto row = rows.find({own.kind, own.name}); row != rows.end()) {
      earlier[row->second].count -= std::min(earlier[row->second].count, own.count);
    }
  }
  inherited_ = std::move(earlier);
}

Notices::Tally* Notices::tally_for(const WarningKind& kind, std::string_view subject,
                                   const Evidence& evidence) noexcept {
  const std::hash<const void*> address;
  auto place = ((address(&kind) ^ address(subject.data())) * 0x9E3779B97F4A7C15U) >> 32U;
  for (; by_hash_[place % by_hash_.size()] != nullptr; ++place) {
    auto* tally = by_hash_[place % by_hash_.size()];
    if (tally->kind == &kind && tally->subject.data() == subject.data()) {
      return tally;
    }
  }
  const auto used = used_.load(std::memory_order_relaxed);
  if (used >= max_subjects && subject.data() != other_subjects.data()) {
    return tally_for(kind, other_subjects, evidence);
  }
  if (used == tallies_.size()) {
    return nullptr;
  }
  auto& tally = tallies_[used];
  tally.kind = &kind;
  tally.subject = subject;
  tally.first = evidence;
  used_.store(used + 1, std::memory_order_release);
  return by_hash_[place % by_hash_.size()] = &tally;
}

}  // namespace orrery
