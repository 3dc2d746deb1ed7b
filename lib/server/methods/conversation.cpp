#include "orrery/methods/conversation.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/methods/hold.hpp"
#include "orrery/methods/methods.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_batch_size = 64;

Json reply_json(const Json& id, const Answer& answer) {
  Json reply{{"jsonrpc", "2.0"}, {"id", id}};
  if (answer) {
    reply["result"] = *answer;
    return reply;
  }
  const auto& [code, message, data] = answer.error();
  reply["error"] = {{"code", static_cast<int>(code)}, {"message", message}};
  if (!data.is_null()) {
    reply["error"]["data"] = data;
  }
  return reply;
}

Json error_json(const Json& id, RpcCode code, std::string message) {
  return reply_json(id, tl::unexpected(RpcError{code, std::move(message)}));
}

/// What is wrong with the form of a request, or nothing.
std::string_view find_malformation(const Json& request) {
  if (!request.is_object()) {
    return "a request is a JSON object";
  }
  if (request.value("jsonrpc", Json()) != "2.0") {
    return R"(a request has "jsonrpc": "2.0")";
  }
  if (!request.value("method", Json()).is_string()) {
    return R"(a request has a string as its "method")";
  }
  const auto id = request.value("id", Json());
  return id.is_structured() || id.is_boolean() ? R"("id" is a string or a number)" : "";
}

Json params_of(const Json& request) {
  auto params = request.value("params", Json());
  if (!params.is_object() && !params.empty()) {
    throw RpcError{RpcCode::invalid_params, R"(parameters go by name: "params" is an object)"};
  }
  return params.is_object() ? params : Json::object();
}

LogEntry audit_entry(const Supervisor& supervisor, unsigned uid, std::string_view method,
                     const Json& params, const Answer& answer) {
  LogEntry entry{.message = fmt::format("uid {}: {}", uid, method),
                 .fields = {{"ORRERY_CALLER_UID", std::to_string(uid)},
                            {"ORRERY_METHOD", std::string(method)}}};
  if (!params.empty()) {
    entry.message.append(" ").append(fitted(dump(plain(params)), 1024));
  }
  if (!answer) {
    entry.message += " was refused: " + answer.error().message;
  }
  // A reply says when the change took effect; the run may have moved on since.
  if (answer && answer->contains("time")) {
    entry.time = SimTime(*parse_duration(answer->at("time").get<std::string>()));
  } else if (const auto* run = supervisor.run()) {
    entry.time = run->master().progress().time;
  }
  return entry;
}

}  // namespace

/// The requests of one line.
struct Conversation::Batch {
  Json requests;
  bool is_list;
  std::function<void()> done;
  std::size_t served = 0;
  std::string replies{};
};

Conversation::Conversation(Supervisor& supervisor, unsigned uid)
    : supervisor_(supervisor),
      uid_(uid),
      methods_(all_methods(supervisor.registry())),
      feeds_(supervisor) {}

Conversation::~Conversation() = default;

void Conversation::serve(std::string_view line, std::function<void()> done) {
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) {
    done();
    return;
  }
  auto parsed = parse_request(line);
  if (!parsed) {
    output_ += dump(error_json(nullptr, RpcCode::parse_error, parsed.error().message)) + '\n';
    done();
  } else if (!parsed->is_array()) {
    serve_batch(std::make_shared<Batch>(Batch{Json::array({*parsed}), false, std::move(done)}));
  } else if (parsed->empty() || parsed->size() > max_batch_size) {
    output_ += complaint("a batch holds 1 to 64 requests");
    done();
  } else {
    serve_batch(std::make_shared<Batch>(Batch{std::move(*parsed), true, std::move(done)}));
  }
}

void Conversation::serve_batch(const std::shared_ptr<Batch>& batch) {
  if (batch->served < batch->requests.size()) {
    serve_request(batch->requests[batch->served++],
                  [self = shared_from_this(), batch](const Json& reply) {
                    if (!reply.is_null()) {
                      batch->replies.append(batch->replies.empty() ? "" : ",").append(dump(reply));
                    }
                    self->serve_batch(batch);
                  });
    return;
  }
  if (!batch->replies.empty()) {
    output_ += (batch->is_list ? '[' + batch->replies + ']' : batch->replies) + '\n';
  }
  batch->done();
}

void Conversation::serve_request(const Json& request, const std::function<void(Json)>& done) {
  const auto id = request.is_object() ? plain(request.value("id", Json())) : Json();
  if (const auto fault = find_malformation(request); !fault.empty()) {
    done(error_json(id.is_primitive() ? id : Json(), RpcCode::invalid_request, std::string(fault)));
    return;
  }
  std::function<void(const Answer&)> finish = [done, id,
                                               wants_reply = request.contains("id")](auto& answer) {
    done(wants_reply ? reply_json(id, answer) : Json());
  };
  try {
    const auto params = params_of(request);
    const auto& method = find_method(methods_, request["method"].get<std::string>(), params);
    if (method.kind != Job::Kind::reads) {
      finish = [this, finish, &method, params](const Answer& answer) {
        supervisor_.log().write(audit_entry(supervisor_, uid_, method.name, params, answer));
        // The samples of a step come before its reply.
        write_samples(max_backlog);
        finish(answer);
      };
      if (supervisor_.is_loading() && method.kind != Job::Kind::reads &&
          method.kind != Job::Kind::stops) {
        throw RpcError{RpcCode::refused, "a scenario is being loaded; wait for it, or stop it"};
      }
      check_access(method);
    }
    const auto call =
        std::make_shared<Call>(supervisor_, shared_from_this(), params, method.kind, finish);
    method.handle(*call);
  } catch (const RpcError& error) {
    finish(tl::unexpected(error));
  } catch (const std::exception& exception) {
    finish(tl::unexpected(RpcError{RpcCode::internal_error, exception.what()}));
  }
}

void Conversation::check_access(const Method& method) {
  const auto hold = supervisor_.hold.lock();
  if (!hold || hold == hold_ || method.access == Method::Access::watchers) {
    return;
  }
  if (method.access == Method::Access::holder) {
    throw RpcError{RpcCode::refused,
                   fmt::format("the procedure {} holds the bench; until it ends, others can only "
                               "watch, disarm or stop",
                               hold->name()),
                   {{"held_by", hold->name()}}};
  }
  hold->count_foreign_command();
}

Hold& Conversation::take_hold() {
  if (!hold_) {
    supervisor_.hold = hold_ = std::make_shared<Hold>(supervisor_);
  }
  return *hold_;
}

void Conversation::let_go(const decltype(Job::done)& done) {
  if (const auto hold = std::exchange(hold_, nullptr)) {
    supervisor_.hold.reset();
    hold->release(done);
  }
}

void Conversation::write_samples(std::size_t bytes) {
  feeds_.write(output_, std::min(output_.size() + bytes, max_backlog));
}

std::string Conversation::complaint(std::string_view reason) {
  return dump(error_json(nullptr, RpcCode::invalid_request, std::string(reason))) + '\n';
}

}  // namespace orrery
