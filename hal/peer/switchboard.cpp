#include "orrery/peer/switchboard.hpp"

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

constexpr auto round_period = std::chrono::milliseconds(20);
constexpr auto handshake_patience = std::chrono::seconds(5);
constexpr auto pause_after_refusal = std::chrono::milliseconds(500);
/// Beyond this the oldest gives way, so that silent strangers cannot keep the peer out.
constexpr std::size_t max_calls = 16;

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
struct Call {
  Call(Tcp::socket opened, const Proposal& proposal)
      : socket(std::move(opened)), handshake(proposal) {}

  Tcp::socket socket;
  Handshake handshake;
  std::string bytes;  ///< On their way in or out.
  MonotonicTime deadline = std::chrono::steady_clock::now() + handshake_patience;
};

using CallPointer = std::shared_ptr<Call>;

/// Gets one peer its connection, by listening or by dialling.
class Extension {
 public:
  Extension(asio::io_context& context, Tcp::endpoint endpoint, const Proposal& proposal,
            Handover& handover)
      : endpoint_(std::move(endpoint)),
        proposal_(proposal),
        handover_(handover),
        acceptor_(context),
        timer_(context) {}

  /// Throws if the address cannot be listened on.
  void open() {
    if (proposal_.listens) {
      acceptor_ = Tcp::acceptor(timer_.get_executor(), endpoint_);
      keep_from_children(acceptor_.native_handle());
    }
    make_round();
  }

 private:
  /// The scheduler thread wakes nobody when it gives a connection back, so this looks regularly.
  void make_round() {
    const auto now = std::chrono::steady_clock::now();
    while (!calls_.empty() && calls_.front()->deadline <= now) {
      turn_away(calls_.front(), "it did not finish the handshake in time");
    }
    if (!handover_.is_lent()) {
      handover_.discard();
      if (!proposal_.listens && calls_.empty() && now >= next_dial_) {
        dial();
      }
    }
    if (proposal_.listens && !is_accepting_) {
      accept();
    }
    timer_.expires_after(round_period);
    timer_.async_wait([this](std::error_code /*cancelled*/) { make_round(); });
  }

  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](std::error_code error, Tcp::socket socket) {
      if (error) {  // Such as a lack of descriptors: at once it would only fail again.
        is_accepting_ = false;
        return;
      }
      if (calls_.size() == max_calls) {
        turn_away(calls_.front(), "it did not finish the handshake in time");
      }
      const auto call = calls_.emplace_back(std::make_shared<Call>(std::move(socket), proposal_));
      if (handover_.is_lent()) {
        turn_away(call, "the peer is connected already");
      } else {
        begin(call);
      }
      accept();
    });
  }

  void dial() {
    const auto call =
        calls_.emplace_back(std::make_shared<Call>(Tcp::socket(timer_.get_executor()), proposal_));
    call->socket.async_connect(endpoint_, [this, call](std::error_code error) {
      if (error == asio::error::operation_aborted) {
        return;
      }
      // A free port of this host may be given to the very socket that dials it.
      if (!error && call->socket.local_endpoint(error) == endpoint_) {
        call->socket.set_option(Tcp::socket::linger(true, 0), error);
        error = asio::error::connection_refused;
      }
      if (error) {
        hang_up(call, error.message());
      } else {
        begin(call);
      }
    });
  }

  void begin(const CallPointer& call) {
    std::error_code ignored;
    call->socket.set_option(Tcp::no_delay(true), ignored);
    keep_from_children(call->socket.native_handle());
    if (proposal_.terms.timing == LinkTiming::realtime) {
      probe_while_idle(call->socket.native_handle());
    }
    speak(call);
  }

  /// A completion handler that goes on with `next`, unless the call has ended meanwhile.
  auto then(const CallPointer& call, void (Extension::*next)(const CallPointer&)) {
    return [this, call, next](std::error_code error, std::size_t /*transferred*/) {
      if (!call->socket.is_open()) {
        return;
      }
      if (error) {
        turn_away(call, proposal_.listens
                            ? "it hung up during the handshake"
                            : "it hung up during the handshake; it may want another key, or have "
                              "its peer already");
      } else {
        (this->*next)(call);
      }
    };
  }

  void speak(const CallPointer& call) {
    call->bytes = call->handshake.take_output();
    asio::async_write(call->socket, asio::buffer(call->bytes), then(call, &Extension::go_on));
  }

  void go_on(const CallPointer& call) {
    switch (call->handshake.state()) {
      case Handshake::State::under_way:
        return hear(call, header_size, &Extension::take_header);
      case Handshake::State::agreed:
        return put_through(call);
      case Handshake::State::mismatched:
        handover_.mismatch.offer(call->handshake.cause());
        next_dial_ = std::chrono::steady_clock::now() + pause_after_refusal;
        return hang_up(call, call->handshake.cause());
      case Handshake::State::stranger:
        return turn_away(call, call->handshake.cause());
    }
  }

  /// Reads no byte too many: what follows the handshake is for the scheduler thread.
  void hear(const CallPointer& call, std::size_t size,
            void (Extension::*next)(const CallPointer&)) {
    call->bytes.resize(size);
    asio::async_read(call->socket, asio::buffer(call->bytes), then(call, next));
  }

  void take_header(const CallPointer& call) {
    if (const auto header = read_header(call->bytes); header && call->handshake.expects(*header)) {
      hear(call, header->length, &Extension::take_payload);
    } else {
      turn_away(call, "it does not speak the peer protocol");
    }
  }

  void take_payload(const CallPointer& call) {
    call->handshake.receive(call->bytes);
    speak(call);
  }

  void put_through(const CallPointer& call) {
    handover_.discard();  // The last connection may still hold the UDP port.
    std::error_code error;
    Result<Descriptor> datagrams;
    if (proposal_.terms.transport == Transport::udp) {
      const auto local = address_of(call->socket.local_endpoint(error));
      const auto remote = address_of(call->socket.remote_endpoint(error));
      datagrams = open_datagram_socket(&local, &remote);
    }
    if (!datagrams) {
      return turn_away(call, datagrams.error().message);
    }
    handover_.lend(std::make_unique<Connection>(Descriptor(call->socket.release(error)),
                                                std::move(*datagrams), proposal_.terms,
                                                call->handshake.take_agreement()));
    calls_.remove(call);
    while (!calls_.empty()) {
      turn_away(calls_.front(), "the peer is connected already");
    }
  }

  void turn_away(const CallPointer& call, std::string_view cause) {
    handover_.first_stranger.offer(cause);
    ++handover_.strangers;
    next_dial_ = std::chrono::steady_clock::now() + pause_after_refusal;
    hang_up(call, cause);
  }

  void hang_up(const CallPointer& call, std::string_view cause) {
    handover_.setback.set(FixedText(cause));
    std::error_code ignored;
    call->socket.close(ignored);
    calls_.remove(call);
  }

  Tcp::endpoint endpoint_;
  const Proposal& proposal_;
  Handover& handover_;
  Tcp::acceptor acceptor_;
  asio::steady_timer timer_;
  std::list<CallPointer> calls_;  ///< The oldest first.
  MonotonicTime next_dial_;
  bool is_accepting_ = false;
};

}  // namespace

struct Switchboard::Parts {
  asio::io_context context{1};
  std::list<Extension> extensions;
  std::thread thread;
};

Switchboard::Switchboard() : parts_(std::make_unique<Parts>()) {}

Switchboard::~Switchboard() {
  parts_->context.stop();
  if (parts_->thread.joinable()) {
    parts_->thread.join();
  }
}

Result<> Switchboard::add(const Address& address, const Proposal& proposal, Handover& handover) {
  return resolve(address).and_then([&](const SocketAddress& resolved) -> Result<> {
    try {
      parts_->extensions.emplace_back(parts_->context, endpoint_of(resolved), proposal, handover)
          .open();
      return {};
    } catch (const std::system_error& error) {
      return failure(fmt::format("cannot listen on {}: {}", address.text(), error.code().message()),
                     Blame::host);
    }
  });
}

void Switchboard::start() {
  parts_->thread = std::thread([this] { parts_->context.run(); });
}

}  // namespace orrery::peer
