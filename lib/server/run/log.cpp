#include "orrery/run/log.hpp"

#include "orrery/core/text.hpp"

namespace orrery {

std::string LogEntry::line() const {
  const auto when = time ? format_seconds(*time) + " s" : "";
  // The reason of a failure is read elsewhere too, so it often has the time in it.
  const bool is_told =
      severity == Severity::error && message.find("at " + when) != std::string::npos;
  return (time && !is_told ? '[' + when + "] " : "") + printable(message);
}

void log_notices(Notices& notices, Log& log) {
  // Bounded, so that a model which logs without pause cannot keep this thread here.
  for (std::size_t count = 0; count < Notices::max_unread; ++count) {
    const auto notice = notices.next();
    if (!notice) {
      return;
    }
    LogEntry entry{Severity::info,
                   notice->message(),
                   notice->time,
                   {{"ORRERY_SUBJECT", std::string(notice->subject)}}};
    if (notice->kind != nullptr) {
      entry.severity = Severity::warning;
      entry.fields.push_back({"ORRERY_WARNING", std::string(notice->kind->name)});
    }
    log.write(entry);
  }
}

}  // namespace orrery
