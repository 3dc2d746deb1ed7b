#include "orrery/obc/request.hpp"

#include <fmt/core.h>

namespace orrery::obc {
namespace {

constexpr WarningKind telecommand_rejected{
    "telecommand_rejected", [](std::string_view obc, const Evidence& evidence) {
      return fmt::format("{} rejected a telecommand: {}", obc, evidence.words[0]);
    }};

}  // namespace

bool Request::accept(const pus::Verdict<>& verdict) noexcept {
  if (verdict) {
    report_success(pus::MessageType::accepted, pus::acknowledge::acceptance);
  } else {
    report_failure(pus::MessageType::not_accepted, verdict.error());
  }
  return verdict.has_value();
}

void Request::start() noexcept {
  if (!std::exchange(has_started_, true)) {
    report_success(pus::MessageType::started, pus::acknowledge::start);
  }
}

void Request::refuse(pus::Failure why) noexcept {
  report_failure(pus::MessageType::not_started, why);
  fail(why);
}

bool Request::complete() noexcept {
  if (has_started_ && failure_) {
    report_failure(pus::MessageType::not_completed, *failure_);
  } else if (has_started_) {
    report_success(pus::MessageType::completed, pus::acknowledge::completion);
  }
  return !failure_;
}

void Request::report_success(pus::MessageType type, std::uint8_t flag) noexcept {
  if ((message_.header.acknowledgements & flag) != 0) {
    outbox_.send(type, reply_, [&](Report& report) { report.packet.put(id_); });
  }
}

void Request::report_failure(pus::MessageType type, pus::Failure why) noexcept {
  outbox_.send(type, reply_, [&](Report& report) {
    report.packet.put(id_).put(static_cast<std::uint16_t>(why));
  });
  outbox_.warn(telecommand_rejected, {.words = {pus::failure_names[index_of(why)]}});
}

}  // namespace orrery::obc
