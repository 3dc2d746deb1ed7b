// The SMI functions for the four times, the seed, the log, failing, and waiting for hardware.

#include <fmt/core.h>

#include "orrery/sim/model_seed.hpp"
#include "orrery/smi/smi_call.hpp"
#include "orrery/system/polling.hpp"

using orrery::Duration;
using orrery::smi_any_phase;
using orrery::smi_call;
using orrery::SmiCall;
using orrery::SmiPhase;

namespace {

constexpr orrery::WarningKind hal_timeout{
    "hal_timeout", [](std::string_view id, const orrery::Evidence& evidence) {
      const Duration waited(static_cast<std::int64_t>(evidence.numbers[0]));
      return fmt::format("{} waited {} for hardware in tick {:.0f}, and got no answer", id,
                         orrery::format_rounded(waited), evidence.numbers[1]);
    }};

double tick_number(const orrery::Simulation& simulation) {
  const auto& settings = simulation.settings;
  const auto ticks = (simulation.timeline.now() - settings.start_time) / settings.dt;
  return static_cast<double>(ticks);
}

}  // namespace

SMITime SMIGetSimulationTime() {
  return smi_call(__func__, smi_any_phase, [](const SmiCall& call) {
    return call.model.simulation().timeline.now().time_since_epoch().count();
  });
}

SMITime SMIGetEpochTime() {
  return smi_call(__func__, smi_any_phase, [](const SmiCall& call) {
    const auto& simulation = call.model.simulation();
    return simulation.settings.calendar.epoch_time(simulation.timeline.now()).count();
  });
}

SMITime SMIGetMissionTime() {
  return smi_call(__func__, smi_any_phase, [](const SmiCall& call) {
    const auto& simulation = call.model.simulation();
    return simulation.settings.calendar.mission_time(simulation.timeline.now()).count();
  });
}

SMITime SMIGetZuluTime() {
  auto* model = orrery::SmiEquipment::current();
  const auto now =
      model != nullptr ? model->simulation().timeline.zulu_time() : orrery::Calendar::zulu_time();
  return (now - orrery::epoch_origin).count();
}

uint64_t SMIGetSeed() {
  return smi_call<uint64_t>(__func__, smi_any_phase, [](const SmiCall& call) {
    return orrery::model_seed(call.model.simulation().settings.seed, call.model.model_id());
  });
}

void SMILog(const char* text) {
  smi_call(__func__, smi_any_phase, [&](const SmiCall& call) -> SMIId {
    if (text == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the text is a null pointer");
    }
    std::string_view line(text);
    line.remove_suffix(line.ends_with('\n') ? 1 : 0);
    call.model.simulation().notices.say(call.model.model_id(), line);
    return 0;
  });
}

int SMIFinish() {
  return smi_call<int>(__func__, SmiPhase::running, [](const SmiCall& call) {
    call.model.simulation().timeline.finish();
    return 0;
  });
}

void SMIFail(const char* reason) {
  smi_call(__func__, smi_any_phase, [&](const SmiCall& /*call*/) -> SMIId {
    throw orrery::ModelFailure(reason != nullptr && *reason != '\0' ? reason : "it gave no reason");
  });
}

size_t SMIGetLastError(char* text, size_t size) {
  if (text == nullptr || size == 0) {
    return 0;
  }
  const auto* model = orrery::SmiEquipment::current();
  std::string_view sentence = "an SMI function was called from another thread";
  if (model != nullptr) {
    sentence = model->phase() == SmiPhase::failing ? "the run has failed" : model->last_refusal();
  }
  const auto length = orrery::fitted(sentence, size - 1).copy(text, size - 1);
  text[length] = '\0';
  return length;
}

int SMIHalWait(const char* what, SMIHalPoll poll, void* context, SMITime timeout) {
  constexpr auto phases = SmiPhase::loading | SmiPhase::running | SmiPhase::ending;
  return smi_call<int>(__func__, phases, [&](const SmiCall& call) -> int {
    if (what == nullptr || poll == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the name or the poll function is a null pointer");
    }
    if (timeout <= 0) {
      return call.refuse(SMI_ERROR_TIME, "the time-out is not more than zero");
    }
    auto& model = call.model;
    auto& simulation = model.simulation();
    const auto is_failing = [&] { return model.phase() == SmiPhase::failing; };
    orrery::FixedText on(model.model_id());
    on.append(": ").append(what);
    const auto outcome = simulation.timeline.wait(
        {on.view(), Duration(timeout)},
        orrery::polling([&] { return poll(context) != 0 || is_failing(); }));
    if (is_failing()) {
      return SMI_ERROR_FAILED;
    }
    if (outcome == orrery::WaitOutcome::timed_out) {
      simulation.notices.warn(hal_timeout, model.model_id(),
                              {.numbers = {static_cast<double>(timeout), tick_number(simulation)}});
      return SMI_ERROR_TIMEOUT;
    }
    return outcome == orrery::WaitOutcome::answered ? 0 : SMI_ERROR_CANCELLED;
  });
}
