#include "orrery/methods/socket_server.hpp"

#include <array>

#include <asio/io_context.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <fcntl.h>
#include <poll.h>

#include "orrery/methods/conversation.hpp"
#include "orrery/methods/hold.hpp"

namespace orrery {
namespace {

using Protocol = asio::local::stream_protocol;
using Socket = Protocol::socket::rebind_executor<asio::io_context::executor_type>::other;
using Acceptor = Protocol::acceptor::rebind_executor<asio::io_context::executor_type>::other;

/// The text of samples that one poll makes, shared among the subscribers. It takes some 5 ms.
constexpr std::size_t sample_bytes_per_poll = 256 * 1024;

unsigned uid_of(Socket& socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.uid;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Supervisor& supervisor)
      : socket_(std::move(socket)),
        conversation_(std::make_shared<Conversation>(supervisor, uid_of(socket_))) {
    fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    socket_.non_blocking(true);
  }

  [[nodiscard]] bool is_open() const { return conversation_ != nullptr; }
  [[nodiscard]] bool has_feeds() const { return is_open() && !conversation_->feeds().empty(); }

  void close() {
    std::error_code ignored;
    socket_.close(ignored);
    if (const auto conversation = std::exchange(conversation_, nullptr)) {
      conversation->let_go();
    }
  }

  /// Does whatever can be done next. Every handler ends here.
  void proceed() {
    if (is_open()) {
      send();
    }
    if (!is_open() || is_serving_ || is_reading_ ||
        conversation_->output().size() >= Conversation::max_backlog) {
      return;
    }
    const auto end = input_.find('\n', searched_);
    searched_ = std::min(end, input_.size());
    if (searched_ > SocketServer::max_line) {
      refuse("a line is longer than the limit of 1 MiB");
    } else if (end != std::string::npos || (input_has_ended_ && !input_.empty())) {
      serve_line();
    } else if (!input_has_ended_) {
      receive();
    } else if (conversation_->output().empty() && !has_feeds()) {
      // A client that has only closed its sending side, as socat does, still gets all its replies.
      close();
    }
  }

  void refuse(std::string_view reason) {
    conversation_->output() += Conversation::complaint(reason);
    conversation_->feeds().remove_all();
    input_ = {};
    searched_ = 0;
    input_has_ended_ = true;
    proceed();
  }

  void poll(std::size_t sample_bytes) {
    if (has_feeds()) {
      conversation_->write_samples(sample_bytes);
      proceed();
    }
    // Nothing reads from such a client, so nothing else would notice that it has gone.
    if (is_open() && input_has_ended_ && input_.empty() && has_hung_up()) {
      close();
    }
  }

  /// A procedure that dies in the middle of a long wait does not keep the bench until that is over.
  void poll_hold() {
    if (const auto hold = is_open() ? conversation_->hold() : nullptr;
        hold && !is_reading_ && has_hung_up()) {
      close();
    } else if (hold) {
      hold->poll();
      proceed();
    }
  }

 private:
  void serve_line() {
    const auto line = input_.substr(0, searched_);
    input_.erase(0, std::exchange(searched_, 0) + 1);
    is_serving_ = true;
    conversation_->serve(line, [weak = weak_from_this()] {
      if (const auto self = weak.lock(); self && self->is_open()) {
        self->is_serving_ = false;
        self->send();
        // Either is by way of the loop, so that other clients get their turn.
        if (self->input_.empty() && !self->input_has_ended_) {
          self->proceed();
        } else {
          asio::post(self->socket_.get_executor(), [self] { self->proceed(); });
        }
      }
    });
  }

  void receive() {
    is_reading_ = true;
    socket_.async_read_some(asio::buffer(chunk_),
                            [self = shared_from_this()](std::error_code error, std::size_t size) {
                              self->is_reading_ = false;
                              self->input_.append(self->chunk_.data(), size);
                              self->input_has_ended_ = static_cast<bool>(error);
                              self->proceed();
                            });
  }

  void send() {
    auto& output = conversation_->output();
    if (output.empty() || is_awaiting_room_) {
      return;
    }
    std::error_code error;
    output.erase(0, socket_.write_some(asio::buffer(output), error));
    if (error && error != asio::error::would_block) {
      // The client no longer listens. What it has asked for is still carried out.
      output.clear();
      conversation_->feeds().remove_all();
    } else if (!output.empty()) {
      is_awaiting_room_ = true;
      socket_.async_wait(Socket::wait_write,
                         [self = shared_from_this()](std::error_code /*error*/) {
                           self->is_awaiting_room_ = false;
                           self->proceed();
                         });
    }
  }

  bool has_hung_up() {
    pollfd state{.fd = socket_.native_handle()};
    return ::poll(&state, 1, 0) > 0;
  }

  Socket socket_;
  std::shared_ptr<Conversation> conversation_;
  std::array<char, 16'384> chunk_{};
  std::string input_;
  std::size_t searched_ = 0;  ///< No line ends before this in the input.
  bool input_has_ended_ = false;
  bool is_reading_ = false;
  bool is_serving_ = false;
  bool is_awaiting_room_ = false;
};

}  // namespace

struct SocketServer::Parts {
  void accept() {
    is_accepting = true;
    acceptor.async_accept([this](std::error_code error, Socket socket) {
      if (error == asio::error::operation_aborted) {
        return;
      }
      // After an error, such as having no descriptor left, the next poll tries again.
      is_accepting = false;
      if (!error) {
        welcome(std::move(socket));
        accept();
      }
    });
  }

  void welcome(Socket socket) {
    std::erase_if(connections, [](const auto& connection) { return !connection->is_open(); });
    const auto connection = std::make_shared<Connection>(std::move(socket), supervisor);
    if (connections.size() == max_clients) {
      connection->refuse("the daemon has 256 clients, which is the limit");
    } else {
      connections.push_back(connection);
      connection->proceed();
    }
  }

  Supervisor& supervisor;
  Acceptor acceptor;
  std::vector<std::shared_ptr<Connection>> connections{};
  bool is_accepting = false;
  MonotonicTime next_samples{};
};

SocketServer::SocketServer(EventLoop& loop, Supervisor& supervisor, Descriptor listener)
    : parts_(std::make_unique<Parts>(
          Parts{supervisor, Acceptor(loop.context(), Protocol(), listener.release())})) {
  parts_->accept();
}

SocketServer::~SocketServer() {
  for (const auto& connection : parts_->connections) {
    connection->close();
  }
}

void SocketServer::poll() {
  auto& connections = parts_->connections;
  for (const auto& connection : connections) {
    connection->poll_hold();
  }
  const auto subscribers = std::ranges::count_if(connections, &Connection::has_feeds);
  // Samples get half of this thread's time at most, so that replies stay prompt.
  if (const auto began = std::chrono::steady_clock::now(); began >= parts_->next_samples) {
    for (const auto& connection : connections) {
      connection->poll(sample_bytes_per_poll / std::max<std::size_t>(subscribers, 1));
    }
    const auto ended = std::chrono::steady_clock::now();
    parts_->next_samples = ended + (ended - began);
  }
  if (!parts_->is_accepting) {
    parts_->accept();
  }
}

}  // namespace orrery
