// On a bus, a datagram has the server's port whichever way it goes. The program is the server of a
// joined port that it has bound, and otherwise a client.

#include "internet.hpp"
#include "session.hpp"

namespace orrery::hosted {
namespace {

constexpr std::size_t largest_datagram = 65'507;

class UdpSocket;

/// For each joined port, the socket that last sent or connected to it.
struct {
  UdpSocket* socket;
  Endpoint server;
} clients[channel_max_ports];

class UdpSocket final : public InternetSocket<UdpSocket, MessageSocket> {
 public:
  static constexpr int own_type = SOCK_DGRAM;

  long connect(const sockaddr& address) override {
    peer = address.sa_family == AF_UNSPEC ? Endpoint() : Endpoint::of(address);
    choose_port();
    if (const auto* port = find_port(port_udp, peer.port)) {
      clients[index_of(*port)] = {this, peer};
    }
    return 0;
  }

  long write(Transfer& transfer) override {
    const auto* address = static_cast<const sockaddr*>(transfer.message.msg_name);
    const auto to = address != nullptr ? Endpoint::of(*address) : peer;
    if (to.port == 0 || transfer.size() > largest_datagram) {
      return to.port != 0 ? -EMSGSIZE : address != nullptr ? -EINVAL : -EDESTADDRREQ;
    }
    choose_port();
    std::array<char, largest_datagram> room;
    const auto result = send(to, transfer.gather(0, room));
    spend();
    return result;
  }

 private:
  long send(const Endpoint& to, std::string_view bytes) {
    if (auto* own = find<UdpSocket>([&](auto& other) { return other.local.is_reached_by(to); })) {
      if (own->peer.port == 0 || own->peer.port == local.port) {
        own->deliver(bytes_of(Endpoint{INADDR_LOOPBACK, local.port}.address()), bytes);
      }
      return std::ssize(bytes);
    }
    const auto* port = find_port(port_udp, to.port);
    if (port != nullptr) {
      clients[index_of(*port)] = {this, to};
    } else if ((port = find_port(port_udp, local.port)) == nullptr) {
      warn_of_unjoined(port_udp, "", to.port);
      return std::ssize(bytes);
    }
    const auto result = send_on(*port, port->number, bytes);
    return result == send_queued    ? std::ssize(bytes)
           : result == send_no_room ? -ENOBUFS
                                    : -EMSGSIZE;
  }

  void close() override {
    for (auto& client : clients) {
      client.socket = client.socket == this ? nullptr : client.socket;
    }
    Socket::close();
  }
};

}  // namespace

Socket* create_udp_socket() {
  return create<UdpSocket>();
}

bool receive_udp(const ChannelPort& port, std::string_view bytes) {
  auto [socket, from] = clients[index_of(port)];
  if (auto* server =
          Socket::find<UdpSocket>([&](auto& other) { return other.local.port == port.number; })) {
    socket = server;
    from = server->peer.port != 0 ? server->peer : Endpoint{Endpoint::bench, server->local.port};
  }
  return socket == nullptr || socket->deliver(bytes_of(from.address()), bytes);
}

}  // namespace orrery::hosted
