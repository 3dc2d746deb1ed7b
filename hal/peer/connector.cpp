#include "orrery/peer/connector.hpp"

#include <cstring>
#include <list>
#include <thread>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/tcp.h>

namespace orrery::peer {
namespace {

using Tcp = asio::ip::tcp;

constexpr auto poll_period = std::chrono::milliseconds(20);
constexpr auto pause_after_refusal = std::chrono::milliseconds(500);
/// Beyond this the oldest gives way, so that silent strangers cannot keep the peer out.
constexpr std::size_t max_attempts = 16;

Tcp::endpoint endpoint_of(const SocketAddress& address) {
  Tcp::endpoint endpoint;
  std::memcpy(endpoint.data(), address.get(), address.size);
  return endpoint;
}

SocketAddress address_of(const Tcp::endpoint& endpoint) {
  SocketAddress address{.size = static_cast<socklen_t>(endpoint.size())};
  std::memcpy(address.get(), endpoint.data(), address.size);
  return address;
}

/// A child process that inherited a socket would keep it open after this one has gone.
void keep_from_children(int descriptor) {
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

/// A host that restarts says no goodbye, and its old connection would keep it out for as long as
/// nothing is sent there: in standby, or for ever if the ticks go by UDP. A probe gets the reset.
void probe_while_idle(int descriptor) {
  constexpr int on = 1;
  constexpr int seconds = 2;
  setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
  setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof seconds);
}

/// One connection whose handshake is not over. Its pending operation keeps it alive.
struct Attempt {
  Attempt(Tcp::socket opened, const Proposal& proposal, MonotonicTime now)
      : socket(std::move(opened)), handshake(proposal, now) {}

  Tcp::socket socket;
  Handshake handshake;
  std::string bytes;  ///< On their way in or out.
};

using AttemptPointer = std::shared_ptr<Attempt>;

/// Gets one peer its connection, by listening or by dialling.
class PeerConnector {
 public:
  PeerConnector(asio::io_context& context, Tcp::endpoint endpoint, const Proposal& proposal,
                ConnectionSlot& slot, const Connector::Now& now)
      : endpoint_(std::move(endpoint)),
        proposal_(proposal),
        slot_(slot),
        now_(now),
        acceptor_(context),
        timer_(context) {}

  /// Throws if the address cannot be listened on.
  void open() {
    if (proposal_.listens) {
      acceptor_ = Tcp::acceptor(timer_.get_executor(), endpoint_);
      keep_from_children(acceptor_.native_handle());
    }
    poll();
  }

 private:
  /// The scheduler thread wakes nobody when it gives a connection back, so this looks regularly.
  void poll() {
    const auto now = now_();
    for (const auto& attempt : std::list(attempts_)) {
      attempt->handshake.check_time(now);
      if (attempt->handshake.state() == Handshake::State::refused) {
        refuse(attempt, attempt->handshake.cause());
      }
    }
    if (!slot_.is_lent()) {
      slot_.discard();
      if (!proposal_.listens && attempts_.empty() && now >= next_dial_) {
        dial();
      }
    }
    if (proposal_.listens && !is_accepting_) {
      accept();
    }
    timer_.expires_after(poll_period);
    timer_.async_wait([this](std::error_code /*cancelled*/) { poll(); });
  }

  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](std::error_code error, Tcp::socket socket) {
      if (error) {  // Such as a lack of descriptors: at once it would only fail again.
        is_accepting_ = false;
        return;
      }
      if (attempts_.size() == max_attempts) {
        refuse(attempts_.front(), "it did not finish the handshake in time");
      }
      const auto attempt =
          attempts_.emplace_back(std::make_shared<Attempt>(std::move(socket), proposal_, now_()));
      if (slot_.is_lent()) {
        refuse(attempt, "the peer is connected already");
      } else {
        begin(attempt);
      }
      accept();
    });
  }

  void dial() {
    const auto attempt = attempts_.emplace_back(
        std::make_shared<Attempt>(Tcp::socket(timer_.get_executor()), proposal_, now_()));
    attempt->socket.async_connect(endpoint_, [this, attempt](std::error_code error) {
      if (error == asio::error::operation_aborted) {
        return;
      }
      // A free port of this host may be given to the very socket that dials it.
      if (!error && attempt->socket.local_endpoint(error) == endpoint_) {
        attempt->socket.set_option(Tcp::socket::linger(true, 0), error);
        error = asio::error::connection_refused;
      }
      if (error) {
        close(attempt, error.message());
      } else {
        begin(attempt);
      }
    });
  }

  void begin(const AttemptPointer& attempt) {
    std::error_code ignored;
    attempt->socket.set_option(Tcp::no_delay(true), ignored);
    keep_from_children(attempt->socket.native_handle());
    if (proposal_.terms.timing == LinkTiming::realtime) {
      probe_while_idle(attempt->socket.native_handle());
    }
    send(attempt);
  }

  /// A completion handler that goes on with `next`, unless the attempt has ended meanwhile.
  auto then(const AttemptPointer& attempt, void (PeerConnector::*next)(const AttemptPointer&)) {
    return [this, attempt, next](std::error_code error, std::size_t /*transferred*/) {
      if (!attempt->socket.is_open()) {
        return;
      }
      if (error) {
        refuse(attempt, proposal_.listens
                            ? "it hung up during the handshake"
                            : "it hung up during the handshake; it may want another key, or have "
                              "its peer already");
      } else {
        (this->*next)(attempt);
      }
    };
  }

  void send(const AttemptPointer& attempt) {
    attempt->bytes = attempt->handshake.take_output();
    asio::async_write(attempt->socket, asio::buffer(attempt->bytes),
                      then(attempt, &PeerConnector::go_on));
  }

  void go_on(const AttemptPointer& attempt) {
    switch (attempt->handshake.state()) {
      case Handshake::State::under_way:
        attempt->bytes.resize(attempt->handshake.wanted());
        return asio::async_read(attempt->socket, asio::buffer(attempt->bytes),
                                then(attempt, &PeerConnector::receive));
      case Handshake::State::agreed:
        return establish(attempt);
      case Handshake::State::mismatched:
        slot_.mismatch.offer(attempt->handshake.cause());
        next_dial_ = now_() + pause_after_refusal;
        return close(attempt, attempt->handshake.cause());
      case Handshake::State::refused:
        return refuse(attempt, attempt->handshake.cause());
    }
  }

  void receive(const AttemptPointer& attempt) {
    attempt->handshake.receive(attempt->bytes);
    send(attempt);
  }

  void establish(const AttemptPointer& attempt) {
    slot_.discard();  // The last connection may still hold the UDP port.
    std::error_code error;
    Result<Descriptor> datagrams;
    if (proposal_.terms.transport == Transport::udp) {
      const auto local = address_of(attempt->socket.local_endpoint(error));
      const auto remote = address_of(attempt->socket.remote_endpoint(error));
      datagrams = open_datagram_socket(&local, &remote);
    }
    if (!datagrams) {
      return refuse(attempt, datagrams.error().message);
    }
    slot_.lend(std::make_unique<Connection>(Descriptor(attempt->socket.release(error)),
                                            std::move(*datagrams), proposal_.terms,
                                            attempt->handshake.take_agreement()));
    attempts_.remove(attempt);
    while (!attempts_.empty()) {
      refuse(attempts_.front(), "the peer is connected already");
    }
  }

  void refuse(const AttemptPointer& attempt, std::string_view cause) {
    slot_.first_refusal.offer(cause);
    ++slot_.refusals;
    next_dial_ = now_() + pause_after_refusal;
    close(attempt, cause);
  }

  void close(const AttemptPointer& attempt, std::string_view cause) {
    slot_.last_failure.set(FixedText(cause));
    std::error_code ignored;
    attempt->socket.close(ignored);
    attempts_.remove(attempt);
  }

  Tcp::endpoint endpoint_;
  const Proposal& proposal_;
  ConnectionSlot& slot_;
  const Connector::Now& now_;
  Tcp::acceptor acceptor_;
  asio::steady_timer timer_;
  std::list<AttemptPointer> attempts_;  ///< The oldest first.
  MonotonicTime next_dial_;
  bool is_accepting_ = false;
};

}  // namespace

struct Connector::Parts {
  Now now;
  asio::io_context context{1};
  std::list<PeerConnector> peers;
  std::thread thread;
};

Connector::Connector(Now now) : parts_(std::make_unique<Parts>()) {
  parts_->now = std::move(now);
}

Connector::~Connector() {
  parts_->context.stop();
  if (parts_->thread.joinable()) {
    parts_->thread.join();
  }
}

Result<> Connector::add(const Address& address, const Proposal& proposal, ConnectionSlot& slot) {
  return resolve(address).and_then([&](const SocketAddress& resolved) -> Result<> {
    try {
      parts_->peers
          .emplace_back(parts_->context, endpoint_of(resolved), proposal, slot, parts_->now)
          .open();
      return {};
    } catch (const std::system_error& error) {
      return failure(fmt::format("cannot listen on {}: {}", address.text(), error.code().message()),
                     Blame::host);
    }
  });
}

void Connector::start() {
  parts_->thread = std::thread([this] { parts_->context.run(); });
}

}  // namespace orrery::peer
