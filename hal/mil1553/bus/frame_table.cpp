#include "orrery/bus/frame_table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/bus/message_plan.hpp"
#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553 {
namespace {

std::uint16_t word_of(TableWord word, std::size_t frame_number, SimTime now) {
  using enum TableWord::Source;
  constexpr Duration second = std::chrono::seconds(1);
  const auto time = now.time_since_epoch();
  switch (word.source) {
    case frame:
      return static_cast<std::uint16_t>(frame_number);
    case seconds_high:
      return static_cast<std::uint16_t>(time / second / 0x10000);
    case seconds_low:
      return static_cast<std::uint16_t>(time / second);
    case subseconds:
      return static_cast<std::uint16_t>(time % second * 0x10000 / second);
    case constant:
      break;
  }
  return word.constant;
}

std::string in_microseconds(Duration duration) {
  return fmt::format("{} us", std::chrono::duration<double, std::micro>(duration).count());
}

void note_flaw(const Checked<>& checked, Flaw::Part part, std::size_t index,
               std::vector<Flaw>& flaws) {
  if (!checked) {
    flaws.push_back({checked.error().key, checked.error().message, part, index});
  }
}

}  // namespace

void FrameTable::build(const BusPlan& plan, const MessageLayout& layout, Duration dt,
                       std::vector<Flaw>& flaws) {
  if (const auto checked = set_periods(plan.frames, dt); !checked) {
    note_flaw(checked, Flaw::Part::frames, 0, flaws);
    return;
  }
  const auto messages = plan.frames.messages ? *plan.frames.messages : messages_for(layout);
  const auto flaws_before = flaws.size();
  for (std::size_t index = 0; index < messages.size(); ++index) {
    note_flaw(add(messages[index], plan, layout), Flaw::Part::message, index, flaws);
  }
  if (flaws.size() == flaws_before) {
    check_all_are_sent(layout, flaws);
  }
  note_flaw(measure(plan), Flaw::Part::frames, 0, flaws);
  outgoing_.resize(entries_.size());
}

Checked<> FrameTable::set_periods(const FramePlan& frames, Duration dt) {
  minor_ = frames.minor.value_or(dt);
  const auto major = frames.major.value_or(minor_);
  if (minor_ <= Duration::zero()) {
    return flaw("minor", "a minor frame lasts more than zero");
  }
  if (major < minor_ || major % minor_ != Duration::zero()) {
    return flaw("major", fmt::format("{} s is not a whole multiple of the minor frame, {} s",
                                     format_seconds(major), format_seconds(minor_)));
  }
  count_ = major / minor_;
  if (count_ > max_minor_frames) {
    return flaw("major",
                fmt::format("that is {} minor frames; the limit is {}", count_, max_minor_frames));
  }
  if (frames.messages && frames.messages->size() > max_messages) {
    return flaw("messages", fmt::format("a table has at most {} messages", max_messages));
  }
  return {};
}

Checked<> FrameTable::add(const MessagePlan& message, const BusPlan& plan,
                          const MessageLayout& layout) {
  const auto transfer = make_transfer(message, plan, layout);
  if (!transfer) {
    return tl::unexpected(transfer.error());
  }
  if (message.offset < Duration::zero() || message.offset >= minor_) {
    return flaw("offset", fmt::format("an offset lies within the minor frame, which is {} s",
                                      format_seconds(minor_)));
  }
  const std::size_t every = message.every ? *message.every : (message.in.empty() ? 1 : count_);
  if (every == 0 || count_ % every != 0) {
    return flaw("every", fmt::format("{} does not divide the number of minor frames in the major "
                                     "frame, which is {}",
                                     every, count_));
  }
  Entry entry{.transfer = *transfer, .data = message.data};
  for (const auto first : message.in.empty() ? std::vector{0U} : message.in) {
    if (first >= every) {
      return flaw("in", fmt::format("minor frames are counted from 0 to {}, so there is no {}",
                                    every - 1, first));
    }
    for (std::size_t frame = first; frame < count_; frame += every) {
      entry.frames.set(frame);
    }
  }
  if (!transfer->command.is_transmit() && !transfer->transmit_command) {
    entry.mapped = layout.find(transfer->command);
  }
  entries_.push_back(std::move(entry));
  return {};
}

void FrameTable::check_all_are_sent(const MessageLayout& layout, std::vector<Flaw>& flaws) const {
  std::vector<bool> is_sent(layout.messages().size());
  for (const auto& entry : entries_) {
    const auto& transfer = entry.transfer;
    for (const auto command :
         {transfer.command, transfer.transmit_command.value_or(transfer.command)}) {
      if (const auto* message = layout.find(command)) {
        is_sent[message->index] = true;
      }
    }
  }
  for (const auto& message : layout.messages()) {
    const auto size = message.source != nullptr ? message.source->size : message.size;
    if (size > 0 && !is_sent[message.index]) {
      note_flaw(
          flaw("", fmt::format("no message of the frame table has rt {} {} sa {}, so this "
                               "would never be sent",
                               message.rt, message.is_transmit ? "transmit from" : "receive at",
                               message.sa)),
          Flaw::Part::mapping, message.first_mapping, flaws);
    }
  }
}

Checked<> FrameTable::measure(const BusPlan& plan) {
  const auto gap = silence_of(plan.timing.gap);
  const bool has_table = plan.frames.minor || plan.frames.messages || count_ > 1;
  for (std::size_t frame = 0; frame < count_; ++frame) {
    FrameLoad load{has_table ? fmt::format("minor {}", frame) : "tick", minor_, 0, {}, {}};
    SimTime end;
    for (const auto& entry : entries_) {
      if (entry.frames[frame]) {
        const auto length = duration_of(entry.transfer, plan.timing) + gap;
        ++load.messages;
        load.busy += length;
        load.worst += worst_duration_of(entry.transfer, plan.timing) + gap;
        end = after(std::max(end, SimTime(entry.transfer.offset)), length);
      }
    }
    if (const auto needed = end.time_since_epoch(); needed > minor_) {
      return flaw("", fmt::format("the {} messages of {} need {}, and it lasts {} ({:.1f}%); {}",
                                  load.messages,
                                  has_table ? fmt::format("minor frame {}", frame) : "a tick",
                                  in_microseconds(needed), in_microseconds(minor_),
                                  100 * to_seconds(needed) / to_seconds(minor_),
                                  has_table ? "lengthen it, or send some of them less often"
                                            : "raise dt, or give the bus frames of its own"));
    }
    loads_.push_back(std::move(load));
  }
  return {};
}

std::span<Transfer> FrameTable::fill(SimTime now, Duration elapsed, MappedValues& values) noexcept {
  const auto frame = static_cast<std::size_t>(elapsed / minor_) % count_;
  std::size_t size = 0;
  for (const auto& entry : entries_) {
    if (entry.frames[frame]) {
      auto& transfer = outgoing_[size++] = entry.transfer;
      if (entry.mapped != nullptr) {
        values.pack(*entry.mapped, transfer.data);
      }
      std::ranges::transform(entry.data, transfer.data.begin(),
                             [&](TableWord word) { return word_of(word, frame, now); });
    }
  }
  return std::span(outgoing_).first(size);
}

}  // namespace orrery::mil1553
