#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "orrery/network/connectors.hpp"

namespace orrery {
namespace {

void set_option(const Descriptor& socket, int level, int name, const auto& value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

/// Bytes go out at once, and a cable that is pulled shows within a few seconds.
Descriptor tuned(Descriptor socket) {
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 3000);
  return socket;
}

class TcpClient final : public Connector {
 public:
  explicit TcpClient(Address server) : server_(std::move(server)) {}

  [[nodiscard]] std::string name() const override { return "TCP to " + server_.text(); }

  Result<Descriptor> connect() override {
    return resolve(server_).and_then([this](const SocketAddress& remote) -> Result<Descriptor> {
      Descriptor opened(socket(remote.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
      set_option(opened, SOL_SOCKET, SO_SNDTIMEO, timeval{1, 0});
      if (::connect(opened.get(), remote.get(), remote.size) != 0) {
        const auto cause = errno == EINPROGRESS ? "no answer within 1 s" : errno_text();
        return failure(
            fmt::format("cannot connect to {}: {}; start that side first", server_.text(), cause));
      }
      return tuned(std::move(opened));
    });
  }

 private:
  Address server_;
};

class TcpServer final : public Connector {
 public:
  explicit TcpServer(Address local) : local_(std::move(local)) {}

  [[nodiscard]] std::string name() const override { return "TCP at " + local_.text(); }
  [[nodiscard]] Result<> check_open() const override {
    return check_can_listen(local_, SOCK_STREAM);
  }

  Result<Descriptor> connect() override {
    return (listener_ ? Result<>() : listen()).map([this] {
      Descriptor caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      return caller ? tuned(std::move(caller)) : Descriptor();
    });
  }

 private:
  Result<> listen() {
    return resolve(local_).and_then([this](const SocketAddress& local) -> Result<> {
      listener_ = Descriptor(
          socket(local.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
      set_option(listener_, SOL_SOCKET, SO_REUSEADDR, 1);
      if (bind(listener_.get(), local.get(), local.size) != 0 ||
          ::listen(listener_.get(), 1) != 0) {
        const auto cause = errno_text();
        return failure(fmt::format("cannot listen on {}: {}", local_.text(), cause));
      }
      return {};
    });
  }

  Address local_;
  Descriptor listener_;
};

}  // namespace

std::shared_ptr<Connector> tcp_client_connector(Address server) {
  return std::make_shared<TcpClient>(std::move(server));
}

std::shared_ptr<Connector> tcp_server_connector(Address local) {
  return std::make_shared<TcpServer>(std::move(local));
}

}  // namespace orrery
