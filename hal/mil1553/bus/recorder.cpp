#include "orrery/bus/recorder.hpp"

#include <algorithm>
#include <system_error>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/system/fresh_file.hpp"

namespace orrery {
namespace {

constexpr Duration disk_timeout = std::chrono::seconds(5);

/// After a wait that timed out, or that a signal cut short: the program has to end soon.
constexpr Duration last_chance = std::chrono::milliseconds(150);

std::string explain_recording_gap(std::string_view bus, const Evidence& evidence) {
  return fmt::format(
      "the disk does not keep up with {}, so messages are missing from {}; record to a faster disk",
      bus, evidence.words[0]);
}

std::string explain_recording_failure(std::string_view bus, const Evidence& evidence) {
  return fmt::format("the recording of {} has stopped: cannot write {}: {}", bus, evidence.words[0],
                     std::generic_category().message(static_cast<int>(evidence.numbers[0])));
}

constexpr WarningKind recording_gap{"recording_gap", explain_recording_gap};
constexpr WarningKind recording_failure{"recording_failed", explain_recording_failure};

}  // namespace

Recorder::Recorder(std::filesystem::path path, std::string bus, Simulation& simulation,
                   bool is_paced)
    : path_(std::move(path)),
      path_text_(printable(path_.string())),
      bus_(std::move(bus)),
      simulation_(simulation),
      is_paced_(is_paced),
      writer_(bus_, simulation.settings.calendar.epoch,
              [this](std::string_view packet, std::size_t count) { return take(packet, count); }) {}

Result<> Recorder::open() {
  if (const auto checked = check_fresh_file(path_); !checked) {
    return failure(fmt::format("cannot record to {}: {}", path_text_, checked.error().message),
                   Blame::host);
  }
  spool_.emplace([path = path_] { return create_fresh_file(path); }, buffer_size);
  return {};
}

void Recorder::after_delivery(SimTime now) {
  writer_.advance(now);
  writer_.flush();
}

Result<> Recorder::close() {
  is_paced_ = false;  // No tick is left to be late.
  writer_.flush();
  const bool is_drained = await_room(buffer_size);
  writer_.finish();
  return spool_->close(is_drained ? disk_timeout : last_chance)
      .map_error([this](const Error& error) {
        return Error{fmt::format("the recording of {} in {} is incomplete: {}", bus_, path_text_,
                                 error.message),
                     error.blame};
      });
}

bool Recorder::take(std::string_view packet, std::size_t messages) {
  // A disk that has let one wait time out is not waited for again until it moves.
  if (!is_paced_ && !is_dropping_ && spool_->room() < packet.size()) {
    await_room(packet.size());
  }
  is_dropping_ = !spool_->write(packet);
  if (is_dropping_ && messages > 0) {
    const int error = spool_->error();
    simulation_.notices.warn(error != 0 ? recording_failure : recording_gap, bus_,
                             {{static_cast<double>(error)}, {path_text_}}, messages);
  }
  return !is_dropping_;
}

bool Recorder::await_room(std::size_t size) {
  return simulation_.timeline.wait(
             {.on = "the recording's disk",
              .timeout = std::max(disk_timeout, simulation_.settings.sync_timeout),
              .is_input = false},
             [&](Duration budget) { return spool_->await_room(size, budget); }) ==
         WaitOutcome::answered;
}

}  // namespace orrery
