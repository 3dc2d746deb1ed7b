#pragma once

#include <atomic>
#include <cstdlib>
#include <thread>

#include "daemon/registry.hpp"
#include "orrery/methods/socket_server.hpp"
#include "orrery/realtime/realtime_tick_source.hpp"
#include "orrery/rpc/client.hpp"
#include "orrery/rpc/socket_file.hpp"
#include "orrery/sim/native_equipment.hpp"
#include "support/heap_watch.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {

/// A scenario is read on the scheduler thread, which is how that thread is found.
inline void read_watch(const Node& node, const Node& /*bench*/, Assembly& /*assembly*/) {
  if (node.boolean().value_or(false)) {
    watch_heap_on_this_thread();
  }
}

inline std::unique_ptr<ModelAdapter> read_probe(const std::string& id, Mapping& /*entry*/,
                                                const LabelSource& /*labels*/) {
  Ports ports;
  const auto mode = ports.in<FixedText>("probe.mode");
  const auto echo = ports.out<FixedText>("probe.echo");
  ports.out("probe.order");
  return make_native_equipment(id, std::move(ports), [=](Equipment& probe, const Tick& /*tick*/) {
    probe.write(echo, probe.read(mode));
  });
}

/// It asks nothing of the host.
inline std::unique_ptr<TickSource> read_paced(Mapping& /*bench*/) {
  return std::make_unique<RealtimeTickSource>(RealtimeOptions{.request = std::nullopt});
}

struct SilentLog final : Log {
  void write(const LogEntry& /*entry*/) override {}
};

inline Json ask(Client& client, std::string_view method, const Json& params = Json::object()) {
  auto answer = client.call(method, params);
  if (!answer) {
    throw std::runtime_error(std::string(method) + ": " + answer.error().message);
  }
  return std::move(*answer);
}

/// A daemon in this process. The scheduler thread of a scenario with `watch: true` is watched.
class Daemon {
 public:
  Daemon() : server_(loop_, supervisor_, std::move(socket_.second)), thread_([this] { serve(); }) {}

  ~Daemon() {
    is_wanted_ = false;
    thread_.join();
  }

  Client connect() { return or_throw(Client::connect(folder.path() / "socket")); }

  void load(std::string_view scenario, Json params = Json::object()) {
    params["path"] = folder.write("scenario.yaml", scenario).string();
    auto client = connect();
    ask(client, "load", params);
    calls_when_loaded_ = watched_heap_calls();
  }

  [[nodiscard]] std::int64_t heap_calls() const {
    return watched_heap_calls() - calls_when_loaded_;
  }

  TemporaryFolder folder;

 private:
  static Registry with_probe(Registry registry) {
    registry.models.push_back({"probe", read_probe});
    registry.parts.push_back({.name = "watch", .read = read_watch, .is_compared = false});
    std::ranges::find(registry.tick_sources, "realtime", [](auto& entry) {
      return entry.name;
    })->read = read_paced;
    return registry;
  }

  void serve() {
    const auto poll = [this](MonotonicTime now) {
      if (!is_wanted_) {
        supervisor_.shut_down("the test is over");
      }
      supervisor_.poll(now);
      server_.poll();
      if (!is_wanted_ && supervisor_.is_down()) {
        loop_.stop();
      }
    };
    loop_.run(poll, [](std::string_view /*signal*/) { std::_Exit(EXIT_FAILURE); });
  }

  std::pair<SocketFile, Descriptor> socket_ =
      or_throw(SocketFile::listen(folder.path() / "socket", {}));
  const Registry registry_ = with_probe(built_in_registry());
  SilentLog log_;
  EventLoop loop_;
  Supervisor supervisor_{{registry_, [this] { loop_.wake(); }, ORRERY_PROGRAM}, log_};
  SocketServer server_;
  std::int64_t calls_when_loaded_ = 0;
  std::atomic<bool> is_wanted_ = true;
  std::thread thread_;
};

}  // namespace orrery
