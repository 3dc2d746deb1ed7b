#pragma once

#include <netinet/in.h>

#include "socket.hpp"

namespace orrery::hosted {

/// One end of a UDP or TCP socket, in the host's byte order. A bus knows only the port.
struct Endpoint {
  /// Whoever is on a bus has this address, which RFC 5737 keeps for examples.
  static constexpr std::uint32_t bench = 0xC000'0201;

  static Endpoint of(const sockaddr& address) {
    const auto& internet = reinterpret_cast<const sockaddr_in&>(address);
    return {ntohl(internet.sin_addr.s_addr), ntohs(internet.sin_port)};
  }

  [[nodiscard]] sockaddr_in address() const { return {AF_INET, htons(port), {htonl(host)}}; }

  /// Whether a socket that is bound here gets what its own program sends there.
  [[nodiscard]] bool is_reached_by(const Endpoint& to) const {
    const bool is_own = to.host == INADDR_ANY || to.host >> 24U == IN_LOOPBACKNET;
    return port == to.port &&
           (host == INADDR_ANY || to.host == INADDR_ANY ? is_own
                                                        : to.host == host && !IN_MULTICAST(host));
  }

  std::uint32_t host = INADDR_ANY;
  std::uint16_t port = 0;  ///< 0 until it has one.
};

/// What UDP and TCP have in common. `Own` is the class that derives from it.
template <class Own, class Base>
class InternetSocket : public Base {
 public:
  static constexpr int own_family = AF_INET;

  InternetSocket() : Base(AF_INET, Own::own_type) {}

  long bind(const sockaddr& address) override {
    const auto wanted = Endpoint::of(address);
    if (local.port != 0) {
      return -EINVAL;
    }
    const bool reuses = this->option(SOL_SOCKET, SO_REUSEADDR) != 0;
    const auto is_in_the_way = [&](const Own& other) {
      const auto& [host, port] = other.local;
      return port == wanted.port && (host == wanted.host || host == 0 || wanted.host == 0) &&
             (!reuses || other.is_listening) && this->option(SOL_SOCKET, SO_REUSEPORT) == 0;
    };
    if (wanted.port != 0 && Socket::find<Own>(is_in_the_way) != nullptr) {
      return -EADDRINUSE;
    }
    local = wanted;
    choose_port();
    return 0;
  }

  long give_address(bool of_peer, void* room, socklen_t* size) const override {
    if (of_peer && peer.port == 0) {
      return -ENOTCONN;
    }
    give(bytes_of((of_peer ? peer : local).address()), room, size);
    return 0;
  }

  Endpoint local;
  Endpoint peer;
  bool is_listening = false;

 protected:
  ~InternetSocket() = default;

  /// Unless it has one.
  void choose_port() {
    for (std::uint16_t port = 49'152; local.port == 0; ++port) {
      local.port = is_taken(port) ? 0 : port;
    }
  }

 private:
  static bool is_taken(std::uint16_t port) {
    return Socket::find<Own>([=](const Own& other) { return other.local.port == port; }) != nullptr;
  }
};

}  // namespace orrery::hosted
