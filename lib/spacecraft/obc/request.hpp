#pragma once

#include "orrery/obc/outbox.hpp"

namespace orrery::obc {

/// A telecommand on its way through the stages that PUS service 1 reports.
///
/// Its instructions are independent: a faulty one gets a TM(1,4), and the others are carried out.
/// The first that is carried out starts the request, which then ends with a TM(1,7) or a TM(1,8).
class Request {
 public:
  /// `id` is its pus::request_id(), and `apid` that of the application process which answers.
  Request(const pus::Message<pus::TelecommandHeader>& message, std::uint32_t id, std::uint16_t apid,
          Outbox& outbox)
      : message_(message), id_(id), reply_{apid, message.header.source}, outbox_(outbox) {}

  [[nodiscard]] pus::MessageType type() const noexcept { return message_.header.type; }
  [[nodiscard]] pus::Bytes data() const noexcept { return message_.data; }
  [[nodiscard]] const Address& reply() const noexcept { return reply_; }
  [[nodiscard]] bool has_started() const noexcept { return has_started_; }

  /// Reports whether it is accepted, and returns that.
  bool accept(const pus::Verdict<>& verdict) noexcept;

  /// Reports whether one instruction may be carried out, and returns that.
  template <class T>
  bool start(const pus::Verdict<T>& verdict) noexcept {
    verdict ? start() : refuse(verdict.error());
    return verdict.has_value();
  }
  void start() noexcept;
  void refuse(pus::Failure why) noexcept;

  /// An instruction was started, and could not be carried out.
  void fail(pus::Failure why) noexcept { failure_ = failure_.value_or(why); }

  /// Whether all of it has been carried out.
  bool complete() noexcept;

 private:
  void report_success(pus::MessageType type, std::uint8_t flag) noexcept;
  void report_failure(pus::MessageType type, pus::Failure why) noexcept;

  pus::Message<pus::TelecommandHeader> message_;
  std::uint32_t id_;
  Address reply_;
  Outbox& outbox_;
  bool has_started_ = false;
  std::optional<pus::Failure> failure_;  ///< The first.
};

}  // namespace orrery::obc
