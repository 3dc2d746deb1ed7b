#pragma once

#include <map>

#include "orrery/checks/pattern.hpp"
#include "orrery/checks/record_log.hpp"
#include "orrery/checks/verdict.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery::checks {

/// One `expect` or `expectNone` of a stream. A record can come after an action and still carry
/// values of parameters from before it, and no check passes on those.
class StreamCheck {
 public:
  /// The run, the subscription and the client.
  class Host {
   public:
    virtual ~Host() = default;

    /// Moves the cursor, and the log with it, to the first tick that brings a record at the latest.
    virtual Task<CursorWait> wait_for_record(CursorWait wait) = 0;
    /// Moves them until the parameters have values from after the last action, and gives those.
    virtual Task<Json> wait_for_new(std::vector<std::string> names) = 0;
    virtual Task<Json> ask(Json question) = 0;

    /// What has to be over before the last action can have brought a record.
    virtual std::vector<Lag> lags() = 0;
    /// A record before this time can only have an old value of that parameter. Refuses a name that
    /// is no parameter's.
    virtual SimTime new_from(const std::string& name) = 0;
    [[nodiscard]] virtual const Json& kinds() const = 0;
    /// Why no record could have come in that time, or nothing.
    [[nodiscard]] virtual std::string why_dead(TimeSpan span) const = 0;
    /// For its labels. Null if there is none.
    [[nodiscard]] virtual const Slot* find_port(const std::string& /*name*/) const {
      return nullptr;
    }
    /// What would be a record if it had been ended, or null.
    [[nodiscard]] virtual Json unfinished_record(TimeSpan /*span*/) const { return {}; }
  };

  struct Request {
    std::string name;  ///< Of the stream, for the report.
    Search search;
    Json pattern;
    Duration length{};
    std::string span_words{};  ///< " within 1s"
    bool may_be_dead = false;  ///< Silence may be for want of a stream.
  };

  struct Outcome {
    CursorWait wait;  ///< The last.
    Measurement measurement;
    Json record{};  ///< The match, or null.
    Json old =
        Json::array();  ///< The path to each of its values that is from before the last action.
  };

  StreamCheck(Host& host, RecordLog& log, Request request);

  /// Throws RpcError for a check that could not fail.
  Task<Outcome> run();

 private:
  Task<bool> scan(bool is_past);
  Task<bool> is_replaced(const Json& match, std::uint64_t index);
  Task<bool> is_borne_out(const Json& match);
  void note(const Json& record);
  void check_parameters();
  void check_could_fail(const CursorWait& wait);
  Outcome outcome(CursorWait wait);

  [[nodiscard]] bool is_lost(const Json& record) const;
  [[nodiscard]] std::vector<std::string> names_in(const Json& record) const;
  [[nodiscard]] bool is_old(const std::string& name, const Json& time);
  [[nodiscard]] Json with_values(Json record, const Json& values) const;
  [[nodiscard]] std::string show_values(const Json& values) const;
  [[nodiscard]] std::string gist(const Json& record) const;

  Host& host_;
  RecordLog& log_;
  Request request_;
  Pattern pattern_;
  const StreamField* values_ = nullptr;
  std::string values_key_;

  std::uint64_t next_;
  std::uint64_t others_ = 0;
  Json match_;
  Json last_other_;
  Json lost_match_;
  std::map<std::string, Json> latest_;  ///< The time of the latest record that had each parameter.
  Json latest_absence_;
};

}  // namespace orrery::checks
