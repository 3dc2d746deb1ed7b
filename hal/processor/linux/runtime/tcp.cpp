// A joined port has one connection to its bus at a time. The bench is always there: a connect
// succeeds at once, and a listener has a connection waiting whenever it has none.

#include <sys/ioctl.h>

#include "internet.hpp"
#include "session.hpp"
#include "signals.hpp"
#include "timers.hpp"

namespace orrery::hosted {
namespace {

class TcpSocket final : public InternetSocket<TcpSocket, Socket> {
 public:
  static constexpr int own_type = SOCK_STREAM;

  static TcpSocket* connection_to(const ChannelPort& port) {
    return find<TcpSocket>([&](const TcpSocket& other) { return other.port_ == &port; });
  }

  [[nodiscard]] bool is_readable() const override {
    return Socket::is_readable() || (is_listening && first_unaccepted() != nullptr);
  }

  [[nodiscard]] bool is_writable() const override {
    return !is_listening && now >= full_until_ &&
           (other_end_ == nullptr || other_end_->inbox.room() >= channel_data_size);
  }

  long listen() override {
    choose_port();
    is_listening = true;
    if (const auto* port = find_port(port_tcp, local.port)) {
      let_bench_connect(*port);
    }
    return 0;
  }

  long accept(const Transfer& transfer, int flags) override {
    if (const auto error = is_listening ? await_input(transfer) : -EINVAL) {
      return error;
    }
    auto* connection = first_unaccepted();
    if (connection == nullptr) {
      return -EINVAL;  // It has been shut down.
    }
    const auto descriptor = open_file(connection, flags);
    connection->listener_ = nullptr;
    connection->let_go();
    change();
    spend();
    return descriptor;
  }

  long connect(const sockaddr& address) override {
    if (peer.port != 0) {
      return -EISCONN;
    }
    const auto to = Endpoint::of(address);
    choose_port();
    auto* listener = find<TcpSocket>([&](const TcpSocket& other) {
      return other.is_listening && other.local.is_reached_by(to);
    });
    const auto* port = find_port(port_tcp, to.port);
    if (listener != nullptr) {
      other_end_ = listener->add_connection({INADDR_LOOPBACK, local.port}, nullptr, this);
    } else if (port == nullptr) {
      warn_of_unjoined(port_tcp, "", to.port);
    } else if (connection_to(*port) == nullptr) {
      port_ = port;
    }
    peer = port_ != nullptr || other_end_ != nullptr ? to : peer;
    spend();
    return peer.port != 0 ? 0 : -ECONNREFUSED;
  }

  long shut_down(int how) override {
    if (how != SHUT_RD) {
      end_output();
    }
    return peer.port != 0 || is_listening ? Socket::shut_down(how) : -ENOTCONN;
  }

  long read(Transfer& transfer) override {
    const bool peeks = (transfer.flags & MSG_PEEK) != 0;
    const auto wanted = (transfer.flags & MSG_WAITALL) != 0 && !peeks ? transfer.size() : 1;
    transfer.message.msg_namelen = 0;
    transfer.message.msg_controllen = transfer.message.msg_flags = 0;
    std::size_t done = 0;
    for (std::size_t size = 1; done < wanted && size > 0; done += size) {
      if (const auto error = peer.port != 0 ? await_input(transfer) : -ENOTCONN) {
        return done > 0 ? static_cast<long>(done) : error;
      }
      size = transfer.scatter(done, inbox.bytes());
      inbox.drop(peeks ? 0 : size);
      change();
      if (other_end_ != nullptr) {
        other_end_->change();
      }
    }
    if (done == 0) {
      spend();
    }
    return static_cast<long>(done);
  }

  long write(Transfer& transfer) override {
    std::size_t done = 0;
    while (done < transfer.size()) {
      std::array<char, channel_data_size> room;
      const auto bytes = transfer.gather(done, room);
      long error = 0;
      if (has_output_ended_ || peer.port == 0) {
        error = break_pipe(transfer);
      } else if (send(bytes)) {
        done += bytes.size();
      } else {
        error = transfer.wait_for(this, never);
      }
      if (error != 0) {
        return done > 0 ? static_cast<long>(done) : error;
      }
    }
    spend();
    return static_cast<long>(done);
  }

  long control(unsigned request, void* argument) override {
    if (request != FIONREAD) {
      return -ENOTTY;
    }
    *static_cast<int*>(argument) = static_cast<int>(inbox.size());
    return 0;
  }

  /// False if there is no room.
  bool take(std::string_view bytes) {
    if (inbox.room() < bytes.size()) {
      return false;
    }
    inbox.append(bytes);
    change();
    return true;
  }

 private:
  static long break_pipe(const Transfer& transfer) {
    if ((transfer.flags & MSG_NOSIGNAL) == 0) {
      signal_thread(*running, {.si_signo = SIGPIPE, .si_code = SI_USER});
    }
    return -EPIPE;
  }

  /// False if there is no room.
  bool send(std::string_view bytes) {
    if (port_ == nullptr) {
      // As on a network, only the first write after the other end has closed seems to succeed.
      has_output_ended_ = other_end_ == nullptr;
      return other_end_ == nullptr || other_end_->take(bytes);
    }
    if (send_on(*port_, port_->number, bytes) != send_no_room) {
      return true;
    }
    remind(*this, full_until_ = now + millisecond);
    change();
    return false;
  }

  [[nodiscard]] TcpSocket* first_unaccepted() const {
    return find<TcpSocket>([this](const TcpSocket& other) { return other.listener_ == this; });
  }

  /// The listener holds it until it is accepted.
  TcpSocket* add_connection(const Endpoint& from, const ChannelPort* port, TcpSocket* other_end) {
    auto* connection = create<TcpSocket>();
    if (connection != nullptr) {
      connection->hold();
      connection->local = local;
      connection->peer = from;
      connection->listener_ = this;
      connection->port_ = port;
      connection->other_end_ = other_end;
      change();
    }
    return connection;
  }

  static void let_bench_connect(const ChannelPort& port) {
    auto* listener = find<TcpSocket>([&](const TcpSocket& other) {
      return other.is_listening && other.local.port == port.number;
    });
    if (listener != nullptr && connection_to(port) == nullptr) {
      listener->add_connection({Endpoint::bench, listener->local.port}, &port, nullptr);
    }
  }

  void end_output() {
    has_output_ended_ = true;
    if (other_end_ != nullptr) {
      other_end_->Socket::shut_down(SHUT_RD);
    }
  }

  void close() override {
    Socket::close();
    end_output();
    if (other_end_ != nullptr) {
      other_end_->other_end_ = nullptr;
      other_end_->change();
    }
    while (auto* connection = first_unaccepted()) {
      connection->let_go();
    }
    if (port_ != nullptr) {
      let_bench_connect(*port_);
    }
  }

  const ChannelPort* port_ = nullptr;  ///< If it is connected to a bus.
  TcpSocket* other_end_ = nullptr;     ///< If it is connected to the program itself.
  TcpSocket* listener_ = nullptr;      ///< Until it is accepted.
  Time full_until_ = 0;
  bool has_output_ended_ = false;
};

}  // namespace

Socket* create_tcp_socket() {
  return create<TcpSocket>();
}

bool receive_tcp(const ChannelPort& port, std::string_view bytes) {
  auto* connection = TcpSocket::connection_to(port);
  return connection == nullptr || connection->take(bytes);
}

}  // namespace orrery::hosted
