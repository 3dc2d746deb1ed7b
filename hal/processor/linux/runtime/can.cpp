// Raw SocketCAN. A bus's address of a frame is its can_id.

#include <cstring>

#include <linux/can/raw.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "session.hpp"
#include "socket.hpp"

namespace orrery::hosted {
namespace {

/// The loopback interface is 1, and 0 means any.
constexpr int first_interface = 2;

int interface_of(const ChannelPort& port) {
  return first_interface + static_cast<int>(index_of(port));
}

const ChannelPort* port_of(int interface) {
  const auto index = static_cast<std::size_t>(interface - first_interface);
  return index < ports().size() && ports()[index].kind == port_can ? &ports()[index] : nullptr;
}

class CanSocket final : public MessageSocket {
 public:
  static constexpr int own_family = AF_CAN;
  static constexpr int own_type = SOCK_RAW;

  CanSocket() : MessageSocket(own_family, own_type) {
    Socket::set_option(SOL_CAN_RAW, CAN_RAW_LOOPBACK, bytes_of(1));
  }

  /// Gives a frame to each socket that wants it. `sender` is null if it has come from the bus.
  static bool spread(const ChannelPort& port, const canfd_frame& frame, std::size_t size,
                     const CanSocket* sender) {
    const sockaddr_can from{AF_CAN, interface_of(port)};
    bool has_reached_all = true;
    find<CanSocket>([&](CanSocket& socket) {
      if (socket.wants(from.can_ifindex, frame.can_id) &&
          (size == CAN_MTU || socket.has(CAN_RAW_FD_FRAMES)) &&
          (&socket != sender || socket.has(CAN_RAW_RECV_OWN_MSGS))) {
        has_reached_all &= socket.deliver(bytes_of(from), {bytes_of(frame).data(), size});
      }
      return false;
    });
    return has_reached_all;
  }

  long bind(const sockaddr& address) override {
    const int interface = reinterpret_cast<const sockaddr_can&>(address).can_ifindex;
    if (interface != 0 && port_of(interface) == nullptr) {
      return -ENODEV;
    }
    interface_ = interface;
    return 0;
  }

  long give_address(bool of_peer, void* room, socklen_t* size) const override {
    give(bytes_of(sockaddr_can{AF_CAN, std::max(interface_, 0)}), room, size);
    return of_peer ? -EOPNOTSUPP : 0;
  }

  long set_option(int level, int name, std::string_view value) override {
    if (level != SOL_CAN_RAW || name != CAN_RAW_FILTER) {
      return Socket::set_option(level, name, value);
    }
    if (value.size() % sizeof(can_filter) != 0 || value.size() > sizeof filters_) {
      return -EINVAL;
    }
    std::ranges::copy(value, reinterpret_cast<char*>(filters_.data()));
    filter_count_ = value.size() / sizeof(can_filter);
    return 0;
  }

  long write(Transfer& transfer) override {
    const auto* address = static_cast<const sockaddr_can*>(transfer.message.msg_name);
    const auto* port = port_of(address != nullptr ? address->can_ifindex : interface_);
    const auto size = transfer.size();
    canfd_frame frame{};
    const auto bytes = transfer.gather(0, {reinterpret_cast<char*>(&frame), sizeof frame});
    const bool is_fd = size == CANFD_MTU && has(CAN_RAW_FD_FRAMES);
    if (port == nullptr || (!is_fd && size != CAN_MTU) || frame.len > (is_fd ? 64 : 8)) {
      return port == nullptr ? -ENXIO : -EINVAL;
    }
    frame.can_id &=
        (frame.can_id & CAN_EFF_FLAG) != 0 ? ~CAN_ERR_FLAG : CAN_RTR_FLAG | CAN_SFF_MASK;
    // A controller pads an FD frame to the next size that there is.
    const std::size_t length = frame.len <= 8    ? frame.len
                               : frame.len <= 24 ? (frame.len + 3) / 4 * 4
                                                 : (frame.len + 15) / 16 * 16;
    const auto result = send_on(*port, frame.can_id, {&bytes[offsetof(canfd_frame, data)], length});
    if (result == send_queued && has(CAN_RAW_LOOPBACK)) {
      spread(*port, frame, size, this);
    }
    spend();
    return result == send_queued ? std::ssize(bytes) : result == send_no_room ? -ENOBUFS : -EINVAL;
  }

 private:
  [[nodiscard]] bool has(int name) const { return option(SOL_CAN_RAW, name) != 0; }

  [[nodiscard]] bool wants(int interface, canid_t id) const {
    const auto passed = std::ranges::count_if(
        std::span(filters_).first(filter_count_), [id](const can_filter& filter) {
          const bool matches = ((id ^ filter.can_id) & filter.can_mask & ~CAN_INV_FILTER) == 0;
          return matches != ((filter.can_id & CAN_INV_FILTER) != 0);
        });
    return (interface_ == 0 || interface_ == interface) && passed > 0 &&
           (!has(CAN_RAW_JOIN_FILTERS) || passed == static_cast<long>(filter_count_));
  }

  int interface_ = -1;
  std::array<can_filter, CAN_RAW_FILTER_MAX> filters_{};  ///< The first lets all pass.
  std::size_t filter_count_ = 1;
};

}  // namespace

Socket* create_can_socket() {
  return create<CanSocket>();
}

bool receive_can(const ChannelPort& port, std::uint32_t id, std::string_view bytes) {
  canfd_frame frame{id, static_cast<std::uint8_t>(bytes.size())};
  std::ranges::copy(bytes, frame.data);
  return CanSocket::spread(port, frame, bytes.size() > CAN_MAX_DLEN ? CANFD_MTU : CAN_MTU, nullptr);
}

long control_interface(unsigned request, void* argument) {
  if (request != SIOCGIFINDEX && request != SIOCGIFNAME && request != SIOCGIFMTU &&
      request != SIOCGIFFLAGS && request != SIOCSIFFLAGS) {
    return -ENOTTY;
  }
  auto& about = *static_cast<ifreq*>(argument);
  const std::string_view name(about.ifr_name, strnlen(about.ifr_name, IFNAMSIZ));
  const auto* port =
      request == SIOCGIFNAME ? port_of(about.ifr_ifindex) : find_port(port_can, name);
  if (port == nullptr) {
    if (request != SIOCGIFNAME && name.find("can") != std::string_view::npos) {
      warn_of_unjoined(port_can, name);
      return -ENODEV;
    }
    return -ENOTTY;
  }
  if (request == SIOCGIFNAME) {
    std::memcpy(about.ifr_name, port->name, IFNAMSIZ);
  } else if (request == SIOCGIFINDEX) {
    about.ifr_ifindex = interface_of(*port);
  } else if (request == SIOCGIFMTU) {
    about.ifr_mtu = CANFD_MTU;
  } else if (request == SIOCGIFFLAGS) {
    about.ifr_flags = IFF_UP | IFF_RUNNING | IFF_NOARP;
  }
  return 0;
}

}  // namespace orrery::hosted
