#include "orrery/fmi/fmu_log.hpp"

#include <cstdarg>
#include <cstdio>

#include "orrery/core/text.hpp"
#include "orrery/sim/running_model.hpp"

namespace orrery {
namespace {

/// In FMI 2 each type numbers its own variables.
const char* fmi2_letter_of(ValueType type) {
  constexpr std::array letters{"r", "i", "b", "s"};
  return letters.at(static_cast<std::size_t>(type));
}

}  // namespace

FmuLog::FmuLog(Notices& notices, const std::string& speaker, const ModelDescription& model,
               bool is_verbose)
    : notices_(notices), speaker_(speaker), is_verbose_(is_verbose) {
  for (const auto& variable : model.variables) {
    const auto* letter = model.is_fmi3() ? "" : fmi2_letter_of(variable.port_type());
    names_.emplace(letter + std::to_string(variable.reference), variable.name);
  }
}

void FmuLog::from_fmi3(void* environment, fmi3Status status, const char* /*category*/,
                       const char* message) noexcept {
  if (message != nullptr) {
    take(static_cast<FmuLog*>(environment), status, message);
  }
}

void FmuLog::from_fmi2(void* environment, const char* /*name*/, fmi2Status status,
                       const char* /*category*/, const char* format, ...) noexcept {
  if (format == nullptr) {
    return;
  }
  Text message{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  take(static_cast<FmuLog*>(environment), status, message.data());
}

void FmuLog::take(FmuLog* log, int status, std::string_view message) noexcept {
  message = message.substr(0, message.find_last_not_of("\r\n") + 1);
  // An FMU may have threads of its own, and notices are not for those.
  const bool is_on_our_thread = log != nullptr && RunningModel::id() != nullptr;
  if (is_on_our_thread && RunningModel::id() == &log->speaker_ &&
      (log->explanation_size_ == 0 || status >= log->explanation_status_)) {
    auto& kept = *log->explanation_;
    log->explanation_size_ = fitted(message, kept.size()).copy(kept.data(), kept.size());
    log->explanation_status_ = std::min<int>(status, fmi3Discard);
  }
  if (status == fmi3OK && (log == nullptr || !log->is_verbose_)) {
    return;
  }
  Text room{};
  message = log == nullptr ? message : log->with_names(message, room);
  if (is_on_our_thread) {
    log->notices_.say(log->speaker_, message);
  } else {
    std::fprintf(stderr, "%s: %s\n", log == nullptr ? "an FMU" : log->speaker_.c_str(),
                 printable(message).c_str());
  }
}

std::string FmuLog::explanation() const {
  Text room{};
  return printable(with_names({explanation_->data(), explanation_size_}, room));
}

std::string_view FmuLog::with_names(std::string_view message, Text& room) const noexcept {
  std::size_t size = 0;
  const auto put = [&](std::string_view text) {
    size += fitted(text, room.size() - size).copy(room.data() + size, text.size());
  };
  for (auto open = message.find('#'); open != message.npos; open = message.find('#')) {
    put(message.substr(0, open));
    message.remove_prefix(open + 1);
    const auto close = message.find('#');
    const auto named = close == message.npos ? names_.end() : names_.find(message.substr(0, close));
    put(named == names_.end() ? std::string_view("#") : named->second);
    if (named != names_.end() || close == 0) {  // "##" stands for "#".
      message.remove_prefix(close + 1);
    }
  }
  put(message);
  return {room.data(), size};
}

}  // namespace orrery
