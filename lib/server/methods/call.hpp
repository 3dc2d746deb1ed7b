#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "orrery/rpc/json_text.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/run/supervisor.hpp"

namespace orrery {

class Conversation;
class Feed;

struct Reply {
  tl::expected<JsonText, RpcError> answer;
  /// When the request took effect, for the log: the run may have moved on since.
  std::optional<SimTime> time{};
};

/// One request, from its arrival to its answer. Whatever finds fault with it throws RpcError.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Supervisor& supervisor, std::shared_ptr<Conversation> conversation, Json params,
       Job::Kind kind, std::function<void(const Reply&)> answer);

  [[nodiscard]] Supervisor& supervisor() const { return supervisor_; }
  [[nodiscard]] Conversation& conversation() const { return *conversation_; }
  [[nodiscard]] Run& run() const;
  [[nodiscard]] const Simulation& simulation() const { return run().master().simulation(); }

  [[nodiscard]] bool has(const char* name) const;
  /// As it was sent; null if it is left out.
  [[nodiscard]] const Json& json(const char* name) const { return member(params_, name); }
  [[nodiscard]] std::string text(const char* name) const;
  /// A list of strings, or one string.
  [[nodiscard]] std::vector<std::string> texts(const char* name) const;
  /// A list of 1 to `most` objects, each of which is read as if it were a call with those `keys`.
  [[nodiscard]] std::vector<Call> objects(const char* name, std::span<const std::string_view> keys,
                                          std::size_t most) const;
  [[nodiscard]] std::filesystem::path path(const char* name) const;
  /// False if it is left out.
  [[nodiscard]] bool flag(const char* name) const;
  /// A whole number that is not negative.
  [[nodiscard]] std::int64_t count(const char* name) const;
  [[nodiscard]] std::int64_t positive_integer(const char* name) const;
  [[nodiscard]] double real(const char* name) const;
  /// Not negative.
  [[nodiscard]] Duration time(const char* name) const;

  /// The `time` of a result is when the request took effect.
  void reply(const Json& result);
  void send(JsonText result, std::optional<SimTime> time = std::nullopt) {
    answer_({std::move(result), time});
  }
  void fail(RpcError error) { answer_({tl::unexpected(std::move(error))}); }

  using Work = decltype(Job::work);
  using Report = std::function<JsonText(const Progress&)>;
  using AdmissionReport = std::function<JsonText(const Admission&)>;
  using IsLight = decltype(Job::is_light);

  /// Does `work` as a Job, and then replies with what `report` makes on this thread.
  void perform(Work work, Report report, IsLight is_light = nullptr);

  /// Starts a feed of notifications to this client, and replies with its id. One that a procedure
  /// can wait for moves its cursor.
  void follow(const std::shared_ptr<Feed>& feed);

  /// Sends an input through the gate, stamped with who is calling. It moves a procedure's cursor.
  void admit(const decltype(Input::action)& action, AdmissionReport report);

 private:
  template <class Parse>
  auto parsed(const char* name, Parse parse) const;

  Supervisor& supervisor_;
  std::shared_ptr<Conversation> conversation_;
  Json params_;
  Job::Kind kind_;
  std::function<void(const Reply&)> answer_;
};

}  // namespace orrery
