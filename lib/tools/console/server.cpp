#include "orrery/console/server.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "orrery/system/installed_file.hpp"

namespace orrery::console {

Result<Server> Server::listen(int port) {
  Server server;
  void* module = dlopen(installed_file("lib/orrery/http.so").c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "orrery_serve_http") : nullptr;
  if (entry == nullptr) {
    return failure(fmt::format("cannot load the console's server: {}; it needs Orrery's "
                               "lib/orrery/http.so and the package libcpp-httplib0.11",
                               dlerror()),
                   Blame::host);
  }
  server.serve_ = reinterpret_cast<decltype(serve_)>(entry);

  // Not left to cpp-httplib, whose SO_REUSEPORT would let two consoles share one port.
  server.listener_ = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int listener = server.listener_.get();
  const int on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_port = htons(static_cast<std::uint16_t>(port)),
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener, generic, size) != 0 || ::listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, generic, &size) != 0) {
    return failure(fmt::format("cannot listen on 127.0.0.1:{}: {}; choose another --port, or none",
                               port, errno_text()),
                   Blame::host);
  }
  server.port_ = ntohs(address.sin_port);
  return server;
}

void Server::serve(const HttpHandler& handler, const std::atomic<bool>& is_ending) const {
  serve_(dup(listener_.get()), handler, is_ending);
}

void Server::interrupt() const noexcept {
  shutdown(listener_.get(), SHUT_RDWR);
}

}  // namespace orrery::console
