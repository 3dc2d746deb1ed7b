#include "orrery/emulator/console.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <system_error>
#include <tuple>
#include <utility>

#include "orrery/core/text.hpp"
#include "orrery/system/fresh_file.hpp"

namespace orrery {
namespace {

constexpr std::size_t spool_capacity = std::size_t{1} << 20U;

/// A piece of a long line begins with up to three bytes that the piece before has left.
constexpr std::size_t longest_line = FixedText::capacity + 3;

/// How many bytes at the end are a UTF-8 character that is not complete.
std::size_t unfinished_character_in(std::string_view text) noexcept {
  for (std::size_t size = 1; size <= std::min<std::size_t>(3, text.size()); ++size) {
    const auto ones = static_cast<std::size_t>(
        std::countl_one(static_cast<std::uint8_t>(text[text.size() - size])));
    if (ones != 1) {
      return ones > size && ones <= 4 ? size : 0;
    }
  }
  return 0;
}

constexpr WarningKind console_incomplete{
    "console_incomplete", [](std::string_view file, const Evidence& evidence) {
      const auto error = static_cast<int>(evidence.numbers[0]);
      return "the end of the emulator's console is missing from " + printable(file) + ": " +
             (error != 0 ? std::generic_category().message(error) : "the file takes no more");
    }};

}  // namespace

const StreamCodec console_codec{
    .name = "text",
    .max_size = longest_line,
    .fields = {{.name = "text", .type = StreamField::Type::text, .title = "Console"}},
    .title = "Emulator",
    .noun = "line",
    .volume = StreamCodec::Volume::low,
    .longest_delay = Duration::zero()};

Console::Console(Simulation& simulation, Settings settings)
    : Stream(settings.stream, console_codec, settings.computer),
      simulation_(simulation),
      settings_(std::move(settings)) {
  or_throw(join(simulation));  // Emulators have different ids.
}

Result<> Console::open() {
  if (settings_.file.empty()) {
    return {};
  }
  if (const auto checked = check_fresh_file(settings_.file); !checked) {
    return failure("cannot write the emulator's console to " + printable(settings_.file.string()) +
                       ": " + checked.error().message,
                   Blame::host);
  }
  spool_.emplace([file = settings_.file] { return create_fresh_file(file); }, spool_capacity);
  return {};
}

void Console::begin() noexcept {
  if (spool_) {
    std::ignore = spool_->write("");
  }
}

void Console::append(std::string_view bytes) {
  line_.append(bytes);
  if (!bytes.ends_with('\n')) {
    note_moment(line_);
  }
  if (!spool_ || has_lost_file_ || spool_->write(bytes)) {
    return;
  }
  simulation_.timeline.wait(
      {"the console's file", simulation_.settings.sync_timeout, false},
      [&](Duration budget) { return spool_->await_room(bytes.size(), budget); });
  if (!spool_->write(bytes)) {
    give_up_file();
  }
}

void Console::end_line() noexcept {
  std::array<char, longest_line> bytes{};
  auto* end =
      std::ranges::copy(line_.view(), std::ranges::copy(left_over_.view(), bytes.data()).out).out;
  std::string_view text(bytes.data(), end);
  const auto unfinished =
      line_.view().size() == FixedText::capacity ? unfinished_character_in(text) : 0;
  left_over_ = BasicFixedText<3>(text.substr(text.size() - unfinished));
  text.remove_suffix(unfinished);
  const bool was_cut = std::exchange(continues_line_, !text.ends_with('\n'));
  while (text.ends_with('\n') || text.ends_with('\r')) {
    text.remove_suffix(1);
  }
  if (!text.empty() || !was_cut) {
    const auto now = simulation_.scheduler.now();
    publish(now, text);
    if (settings_.is_logged) {
      simulation_.notices.set_time(now);
      simulation_.notices.say(name(), text);
    }
  }
  line_ = {};
  if (has_noted_line_) {
    note_moment(line_);
  }
}

void Console::finish_line() noexcept {
  if (line_.view().find_first_not_of('\r') != std::string_view::npos ||
      !left_over_.view().empty()) {
    end_line();
  }
}

void Console::close() noexcept {
  finish_line();
  if (spool_ && !spool_->close()) {
    give_up_file();
  }
  spool_.reset();
}

void Console::note_life(Life life) noexcept {
  life_ = life;
  note_moment(line_);
}

void Console::note_moment(const FixedText& unfinished_line) noexcept {
  has_noted_line_ = !unfinished_line.view().empty();
  moments_.push({simulation_.scheduler.now(), life_, unfinished_line});
}

std::vector<Console::Moment> Console::moments_of(TimeSpan span) const {
  std::vector<Moment> moments;
  for (auto number = moments_.count(); number > 0; --number) {
    const auto moment = moments_.at(number - 1);
    if (!moment) {  // Of a long span, the latest will do.
      return moments;
    }
    if (moment->time < span.until || moment->time == span.from) {
      moments.insert(moments.begin(), *moment);
    }
    if (moment->time < span.from) {
      return moments;
    }
  }
  moments.insert(moments.begin(), {SimTime::min(), Life::running});
  return moments;
}

/// A program that runs may well have nothing to say.
std::string Console::why_dead(const StreamFilter& /*filter*/, TimeSpan span,
                              bool /*has_traffic*/) const {
  const auto moments = moments_of(span);
  if (moments.empty()) {
    return "the run is too far ahead of the procedure; call catchUp() before it";
  }
  const auto crash =
      std::ranges::find(moments.begin() + 1, moments.end(), Life::crashed, &Moment::life);
  if (crash != moments.end() && moments.front().life != Life::crashed) {
    return "the flight program crashed at " + format_seconds(crash->time) + " s";
  }
  const auto first =
      std::ranges::upper_bound(moments.begin() + 1, moments.end(), span.from, {}, &Moment::time) -
      1;
  if (std::ranges::count(first, moments.end(), Life::running, &Moment::life) > 0) {
    return {};
  }
  return "the computer has not been running since " + format_seconds(first->time) +
         " s; to check that it prints nothing at all, use the pattern {}";
}

/// A prompt from before the span does not count.
std::string Console::unfinished_record(TimeSpan span) const {
  const auto moments = moments_of(span);
  const bool has_grown =
      !moments.empty() && moments.back().unfinished_line != moments.front().unfinished_line;
  return std::string(has_grown ? moments.back().unfinished_line.view() : "");
}

void Console::give_up_file() noexcept {
  if (!std::exchange(has_lost_file_, true)) {
    simulation_.notices.warn(console_incomplete, settings_.file.native(),
                             {{static_cast<double>(spool_->error())}});
  }
}

}  // namespace orrery
