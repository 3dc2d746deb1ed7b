// HTTP by cpp-httplib 0.11, which leaves its limits to the caller: it would read a line or a
// chunked body of any length, inflate what is compressed, and wait 5 s for each single byte.

#include <chrono>
#include <utility>

#include <httplib.h>
#include <poll.h>

#include "../http.hpp"

namespace orrery::console {
namespace {

using namespace std::chrono_literals;

/// A browser opens up to six connections, and each has a thread for as long as it lasts.
constexpr std::size_t thread_count = 48;
constexpr std::size_t max_request = max_request_body + 32 * 1024;

/// To send a whole request, and again to take the whole response.
constexpr auto peer_timeout = 10s;

const httplib::Headers protective_headers{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types default"},
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"}};

/// One request and its response, bounded in size and time.
class Exchange final : public httplib::Stream {
 public:
  Exchange(int connection, const std::atomic<bool>& is_ending)
      : socket_(connection), is_ending_(is_ending) {}

  [[nodiscard]] bool is_readable() const override { return await(POLLIN); }
  [[nodiscard]] bool is_writable() const override { return await(POLLOUT); }

  ssize_t read(char* bytes, std::size_t size) override {
    // The library asks for the head a byte at a time.
    if (taken_ == input_.size() && !receive()) {
      return -1;
    }
    const auto count = input_.copy(bytes, size, taken_);
    taken_ += count;
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    if (!std::exchange(is_responding_, true)) {
      deadline_ = std::chrono::steady_clock::now() + peer_timeout;
    }
    return is_writable() ? send(socket_, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT) : -1;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return socket_; }

 private:
  [[nodiscard]] bool await(short event) const {
    pollfd wanted{socket_, event, 0};
    while (poll(&wanted, 1, 100) <= 0) {
      if (is_ending_ || std::chrono::steady_clock::now() > deadline_) {
        return false;
      }
    }
    return !is_ending_ && std::chrono::steady_clock::now() <= deadline_;
  }

  bool receive() {
    std::array<char, 4096> chunk{};
    const auto size = input_.size() < max_request && is_readable()
                          ? recv(socket_, chunk.data(), chunk.size(), MSG_DONTWAIT)
                          : 0;
    input_.append(chunk.data(), std::max<ssize_t>(size, 0));
    return size > 0;
  }

  int socket_;
  const std::atomic<bool>& is_ending_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + peer_timeout;
  std::string input_;
  std::size_t taken_ = 0;
  bool is_responding_ = false;
};

/// Takes away whatever would make the library do more than move bytes. Its Brotli, for one, would
/// spend seconds on a long list of parameters.
void simplify(httplib::Request& request) {
  for (const auto* header : {"Accept-Encoding", "Content-Encoding", "Content-Type", "Expect"}) {
    request.headers.erase(header);
  }
  request.ranges.clear();
}

HttpRequest translated(const httplib::Request& request) {
  const bool has_host = request.get_header_value_count("Host") == 1;
  return {request.method, request.path, has_host ? request.get_header_value("Host") : "",
          request.has_header("Origin") ? std::optional(request.get_header_value("Origin"))
                                       : std::nullopt,
          request.body};
}

class BoundedServer final : public httplib::Server {
 public:
  BoundedServer(int listener, const HttpHandler& handler, const std::atomic<bool>& is_ending)
      : is_ending_(is_ending) {
    svr_sock_ = listener;
    new_task_queue = [] { return new httplib::ThreadPool(thread_count); };
    set_default_headers(protective_headers);
    set_payload_max_length(max_request_body);
    const auto respond = [&handler](const httplib::Request& request, httplib::Response& response) {
      auto [status, type, body] = handler(translated(request));
      response.status = status;
      response.set_header("Content-Type", type);
      response.body = std::move(body);
    };
    // Routes are regular expressions, which recurse on each character, hence the bound.
    Get(".{0,256}", respond);
    Post(".{0,256}", respond);
  }

 private:
  /// A connection carries one request, so an idle page holds no thread.
  bool process_and_close_socket(socket_t connection) override {
    Exchange exchange(connection, is_ending_);
    bool is_closed = false;
    const bool is_served = process_request(exchange, true, is_closed, simplify);
    close(connection);
    return is_served;
  }

  const std::atomic<bool>& is_ending_;
};

}  // namespace

void orrery_serve_http(int listener, const HttpHandler& handler,
                       const std::atomic<bool>& is_ending) {
  BoundedServer(listener, handler, is_ending).listen_after_bind();
}

}  // namespace orrery::console
