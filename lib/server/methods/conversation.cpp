#include "orrery/methods/conversation.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/methods/hold.hpp"
#include "orrery/methods/methods.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_batch_size = 64;

void write_reply(std::string& text, const Json& id, const Reply& reply) {
  dump_to(text += R"({"jsonrpc":"2.0","id":)", id);
  if (reply.answer) {
    text.append(R"(,"result":)").append(reply.answer->text());
  } else {
    const auto& [code, message, data] = reply.answer.error();
    Json error{{"code", static_cast<int>(code)}, {"message", message}};
    if (!data.is_null()) {
      error["data"] = data;
    }
    dump_to(text += R"(,"error":)", error);
  }
  text += '}';
}

/// An error that answers no request in particular.
std::string error_line(RpcCode code, std::string message) {
  std::string line;
  write_reply(line, nullptr, {tl::unexpected(RpcError{code, std::move(message)})});
  return line + '\n';
}

/// What is wrong with the form of a request, or nothing.
std::string_view find_malformation(const Json& request) {
  if (!request.is_object()) {
    return "a request is a JSON object";
  }
  if (const auto* version = member(request, "jsonrpc").get_ptr<const std::string*>();
      version == nullptr || *version != "2.0") {
    return R"(a request has "jsonrpc": "2.0")";
  }
  if (!member(request, "method").is_string()) {
    return R"(a request has a string as its "method")";
  }
  const auto& id = member(request, "id");
  return id.is_structured() || id.is_boolean() ? R"("id" is a string or a number)" : "";
}

Json take_params(Json& request) {
  auto params = std::move(request["params"]);
  if (!params.is_object() && !params.empty()) {
    throw RpcError{RpcCode::invalid_params, R"(parameters go by name: "params" is an object)"};
  }
  return params.is_object() ? std::move(params) : Json::object();
}

/// What the log says of a request, before its answer is known.
LogEntry audit_entry(unsigned uid, std::string_view method, const Json& params) {
  LogEntry entry{.message = fmt::format("uid {}: {}", uid, method),
                 .fields = {{"ORRERY_CALLER_UID", std::to_string(uid)},
                            {"ORRERY_METHOD", std::string(method)}}};
  if (!params.empty()) {
    entry.message.append(" ").append(fitted(dump(params), 1024));
  }
  return entry;
}

void log_request(const Supervisor& supervisor, LogEntry entry, const Reply& reply) {
  if (!reply.answer) {
    entry.message += " was refused: " + reply.answer.error().message;
  }
  entry.time = reply.time;
  if (const auto* run = supervisor.run(); run != nullptr && !entry.time) {
    entry.time = run->master().progress().time;
  }
  supervisor.log().write(entry);
}

}  // namespace

/// The requests of one line.
struct Conversation::Batch {
  Json::array_t requests;
  bool is_list;
  std::function<void()> done;
  std::size_t served = 0;
  std::string replies{};

  // Of the request that is being served.
  std::optional<Json> id{};  ///< If it gets a reply.
  std::optional<LogEntry> audit{};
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
    output_ += error_line(RpcCode::parse_error, parsed.error().message);
    done();
  } else if (!parsed->is_array()) {
    const auto batch = std::make_shared<Batch>(Batch{{}, false, std::move(done)});
    batch->requests.push_back(std::move(*parsed));
    serve_batch(batch);
  } else if (parsed->empty() || parsed->size() > max_batch_size) {
    output_ += complaint("a batch holds 1 to 64 requests");
    done();
  } else {
    serve_batch(std::make_shared<Batch>(
        Batch{std::move(parsed->get_ref<Json::array_t&>()), true, std::move(done)}));
  }
}

void Conversation::serve_batch(const std::shared_ptr<Batch>& batch) {
  if (batch->served < batch->requests.size()) {
    try {
      serve_request(batch, batch->requests[batch->served++]);
    } catch (const RpcError& error) {
      finish_request(batch, {tl::unexpected(error)});
    } catch (const std::exception& exception) {
      finish_request(batch, {tl::unexpected(RpcError{RpcCode::internal_error, exception.what()})});
    }
    return;
  }
  if (!batch->replies.empty()) {
    output_.append(batch->is_list ? "[" : "").append(batch->replies);
    output_.append(batch->is_list ? "]\n" : "\n");
  }
  batch->done();
}

void Conversation::serve_request(const std::shared_ptr<Batch>& batch, Json& request) {
  const auto fault = find_malformation(request);
  if (const auto id = request.find("id"); id != request.end() && !id->is_structured()) {
    batch->id.emplace(std::move(*id));
  } else if (!fault.empty()) {
    batch->id.emplace(nullptr);
  }
  if (!fault.empty()) {
    throw RpcError{RpcCode::invalid_request, std::string(fault)};
  }
  auto params = take_params(request);
  const auto& method =
      find_method(methods_, member(request, "method").get_ref<const std::string&>(), params);
  if (method.kind != Job::Kind::reads) {
    batch->audit = audit_entry(uid_, method.name, params);
    if (supervisor_.is_loading() && method.kind != Job::Kind::stops) {
      throw RpcError{RpcCode::refused, "a scenario is being loaded; wait for it, or stop it"};
    }
    check_access(method);
  }
  const auto call =
      std::make_shared<Call>(supervisor_, shared_from_this(), std::move(params), method.kind,
                             [this, batch](const Reply& reply) { finish_request(batch, reply); });
  method.handle(*call);
}

void Conversation::finish_request(const std::shared_ptr<Batch>& batch, const Reply& reply) {
  if (auto entry = std::exchange(batch->audit, std::nullopt)) {
    log_request(supervisor_, std::move(*entry), reply);
    // The samples of a step come before its reply.
    write_samples(max_backlog);
  }
  if (batch->id) {
    batch->replies.reserve(64 + (reply.answer ? reply.answer->text().size() : 0));
    write_reply(batch->replies.append(batch->replies.empty() ? "" : ","), *batch->id, reply);
    batch->id.reset();
  }
  serve_batch(batch);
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
  return error_line(RpcCode::invalid_request, std::string(reason));
}

}  // namespace orrery
