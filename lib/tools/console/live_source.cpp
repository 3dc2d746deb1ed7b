// The page's way to a daemon. Each call has a connection of its own, so there is none to restore
// when the daemon comes back, and a call that waits holds up no other.

#include <map>

#include <fmt/core.h>

#include "orrery/console/notification_buffer.hpp"
#include "orrery/console/source.hpp"
#include "orrery/core/text.hpp"

namespace orrery::console {
namespace {

using namespace std::chrono_literals;

struct AllowedMethod {
  enum class Kind {
    reads,
    subscribes,  ///< Its notifications go to a buffer.
    changes,
    advances,  ///< Answered at its end, maybe hours away; so null says that it has begun.
  };

  Kind kind;
  std::chrono::seconds timeout = 10s;
};

/// All that the token gives. What names a file, runs code or reads memory is left out on purpose.
const AllowedMethod& allowed_method(const std::string& method) {
  using enum AllowedMethod::Kind;
  static const std::map<std::string, AllowedMethod> allowed{
      {"status", {reads}},
      {"get", {reads}},
      {"parameters.list", {reads, 30s}},
      {"equipment.list", {reads, 30s}},
      {"events.list", {reads}},
      {"faults.list", {reads}},
      {"streams.list", {reads}},
      {"emulator.list", {reads}},
      {"packets.commands", {reads, 30s}},
      {"subscribe", {subscribes}},
      {"streams.subscribe", {subscribes}},
      {"start", {changes}},
      {"pause", {changes}},
      {"stop", {changes}},
      {"reset", {changes, 120s}},
      {"speed", {changes}},
      {"arm", {changes}},
      {"disarm", {changes}},
      {"inject", {changes}},
      {"faults.inject", {changes}},
      {"faults.clear", {changes}},
      {"packets.command", {changes}},
      {"step", {advances}},
      {"run_until", {advances}},
  };
  const auto found = allowed.find(method);
  if (found == allowed.end()) {
    throw RpcError{RpcCode::unknown_method, "the console does not offer " + quoted(method)};
  }
  return found->second;
}

/// Half of the daemon's clients, so that pages cannot lock the command line out.
constexpr std::size_t max_buffers = 128;

class LiveSource final : public Source {
 public:
  LiveSource(std::filesystem::path socket, Rights rights, const std::atomic<bool>& is_ending)
      : socket_(std::move(socket)), rights_(rights), is_ending_(is_ending) {}

  Json call(const std::string& method, const Json& params) override {
    if (method == "about") {
      return {{"live", true}, {"read_only", rights_ == Rights::watch}, {"path", socket_.string()}};
    }
    if (method == "feeds.take") {
      return take(params);
    }
    if (method == "feeds.close") {
      remove(params.at("feed"));
      return Json::object();
    }
    return forward(method, params);
  }

 private:
  Json forward(const std::string& method, const Json& params) {
    using enum AllowedMethod::Kind;
    const auto [kind, timeout] = allowed_method(method);
    const bool is_command = kind == changes || kind == advances;
    if (is_command && rights_ != Rights::operate) {
      throw RpcError{RpcCode::refused, "this console is read-only"};
    }
    auto client = Client::connect(socket_);
    if (!client) {
      throw RpcError{RpcCode::host_unfit, client.error().message};
    }
    client->request(method, params);
    if (kind == advances && !await_reply(*client, 1s)) {
      // A daemon that has answered a later call has read this one, however slow it is.
      forward("status", Json::object());
      if (!client->await(0ms)) {
        return nullptr;
      }
    }
    if (!await_reply(*client, timeout)) {
      throw RpcError{RpcCode::host_unfit,
                     fmt::format("the daemon has not answered for {} s{}", timeout.count(),
                                 is_command ? ", and may yet carry that out" : "")};
    }
    auto answer = client->reply();
    if (!answer) {
      throw RpcError(std::move(answer.error()));
    }
    return kind == subscribes ? Json{{"feed", add(std::move(*client))}} : std::move(*answer);
  }

  bool await_reply(Client& client, std::chrono::seconds timeout) const {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!client.await(100ms)) {
      if (is_ending_ || std::chrono::steady_clock::now() > deadline) {
        return false;
      }
    }
    return true;
  }

  std::string add(Client client) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(buffers_, [](const auto& entry) { return entry.second->is_abandoned(); });
    if (buffers_.size() == max_buffers) {
      throw RpcError{RpcCode::refused, "too many pages are open on this console; close some"};
    }
    auto id = std::to_string(++buffers_added_);
    buffers_[id] = std::make_shared<NotificationBuffer>(std::move(client));
    return id;
  }

  std::shared_ptr<NotificationBuffer> find(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    return buffers_.contains(id) ? buffers_[id] : nullptr;
  }

  void remove(const std::string& id) {
    const auto buffer = find(id);  // So that its thread is waited for outside the lock.
    const std::scoped_lock lock(mutex_);
    buffers_.erase(id);
  }

  /// `wanted` says for each feed how many items the page has room for.
  Json take(const Json& wanted) {
    auto taken = Json::object();
    for (const auto& item : wanted.items()) {
      const auto buffer = find(item.key());
      auto& feed = taken[item.key()];
      feed = buffer ? buffer->take(item.value().get<std::size_t>())
                    : Json{{"items", Json::array()}, {"dropped", 0}, {"ended", true}};
      if (feed["ended"] == true) {
        remove(item.key());
      }
    }
    return taken;
  }

  std::filesystem::path socket_;
  Rights rights_;
  const std::atomic<bool>& is_ending_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<NotificationBuffer>> buffers_;
  std::uint64_t buffers_added_ = 0;
};

}  // namespace

std::unique_ptr<Source> live_source(std::filesystem::path socket, Rights rights,
                                    const std::atomic<bool>& is_ending) {
  return std::make_unique<LiveSource>(std::move(socket), rights, is_ending);
}

}  // namespace orrery::console
