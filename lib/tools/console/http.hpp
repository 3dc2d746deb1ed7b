#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>

// All that passes between the console and the module that speaks HTTP for it.
namespace orrery::console {

inline constexpr std::size_t max_request_body = 64 * 1024;

struct HttpRequest {
  std::string method;
  std::string path;
  std::string host;  ///< Empty unless there is exactly one.
  std::optional<std::string> origin;
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
};

/// Called from many threads at once.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Takes over a listening socket, and serves it until it is shut down. Connections that are open
/// then are given up as soon as `is_ending`.
extern "C" void orrery_serve_http(int listener, const HttpHandler& handler,
                                  const std::atomic<bool>& is_ending);

}  // namespace orrery::console
