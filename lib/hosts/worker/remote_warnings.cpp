#include "orrery/worker/remote_warnings.hpp"

#include <algorithm>

namespace orrery {
namespace {

constexpr WarningKind worker_warnings{
    "worker_warnings", [](std::string_view /*subject*/, const Evidence& /*evidence*/) {
      return std::string("a worker has raised more than 64 different warnings; these are the rest");
    }};

std::string repeat(std::string_view /*subject*/, const Evidence& evidence) {
  return std::string(evidence.words[0]).append(evidence.words[1]);
}

}  // namespace

void RemoteWarnings::raise(std::string_view kind, std::string_view subject,
                           std::string_view message, std::uint64_t times,
                           Notices& notices) noexcept {
  auto* entry = std::find_if(entries_.begin(), entries_.begin() + used_, [&](const Entry& other) {
    return other.name.view() == kind && other.subject.view() == subject;
  });
  if (entry == entries_.end()) {
    notices.warn(worker_warnings, "(others)", {}, times);
    return;
  }
  if (entry == entries_.begin() + used_) {
    ++used_;
    const FixedText opening(message);
    *entry = {FixedText(kind),
              FixedText(subject),
              {opening, FixedText(message.substr(opening.view().size()))}};
    entry->kind = {entry->name.view(), repeat};
  }
  notices.warn(entry->kind, entry->subject.view(),
               {.words = {entry->message[0].view(), entry->message[1].view()}}, times);
}

}  // namespace orrery
