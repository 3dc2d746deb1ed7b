#include "socket.hpp"

#include <cstring>

#include <linux/can.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "failure.hpp"

namespace orrery::hosted {
namespace {

long create_socket(int family, int type_and_flags, int protocol) {
  const int type = type_and_flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (family == AF_UNIX || family == AF_NETLINK) {
    return forward();
  }
  if (family == AF_INET && (type == SOCK_DGRAM || type == SOCK_STREAM)) {
    return open_file(type == SOCK_DGRAM ? create_udp_socket() : create_tcp_socket(),
                     type_and_flags);
  }
  if (family == AF_CAN && type == SOCK_RAW && protocol == CAN_RAW) {
    return open_file(create_can_socket(), type_and_flags);
  }
  if (family != AF_INET6) {
    fail_as_uncovered("for another kind than UDP, TCP, raw CAN or local");
  }
  return -EAFNOSUPPORT;
}

/// Makes a call of the runtime's socket, or leaves it to the kernel's.
template <class Call>
long with_socket(int descriptor, Call call) {
  if (auto* socket = file_of<Socket>(descriptor)) {
    const FileInUse in_use(*socket);
    return call(*socket);
  }
  const auto result = forward();
  wake_pollers();
  return result;
}

/// As little as the kernel takes of a sockaddr_can, and as much as there is of a sockaddr_in.
constexpr socklen_t least_address_size = 8;

long bind_socket(int descriptor, const sockaddr* address, socklen_t size) {
  return with_socket(descriptor, [=](Socket& socket) {
    return size < least_address_size ? -EINVAL : socket.bind(*address);
  });
}

long connect_socket(int descriptor, const sockaddr* address, socklen_t size) {
  auto* socket = file_of<Socket>(descriptor);
  if (socket == nullptr) {
    return leads_to_host(address, size) ? -EACCES : connect_by_kernel(descriptor);
  }
  return size < least_address_size ? -EINVAL : socket->connect(*address);
}

long accept_connection(int descriptor, void* address, socklen_t* size, int flags) {
  if (file_of<Socket>(descriptor) == nullptr) {
    return connect_by_kernel(descriptor);
  }
  msghdr message{};
  const Transfer transfer{descriptor, message, 0, deadline_for(descriptor, Way::in)};
  const auto accepted =
      with_socket(descriptor, [&](auto& socket) { return socket.accept(transfer, flags); });
  if (const auto* connection = file_of<Socket>(static_cast<int>(accepted))) {
    connection->give_address(true, address, size);
  }
  return accepted;
}

/// The kernel would round it to its own ticks.
Time* timeout_of(int descriptor, int level, int name) {
  auto* slot = level == SOL_SOCKET ? slot_of(descriptor) : nullptr;
  return slot == nullptr       ? nullptr
         : name == SO_RCVTIMEO ? &slot->read_timeout
         : name == SO_SNDTIMEO ? &slot->write_timeout
                               : nullptr;
}

long set_option(int descriptor, int level, int name, const char* value, socklen_t size) {
  if (file_of(descriptor) == nullptr && level == SOL_SOCKET &&
      (name == SO_TIMESTAMP || name == SO_TIMESTAMPNS || name == SO_PASSCRED)) {
    fail_as_uncovered("for the time or the sender of local messages");
  }
  const auto error = with_socket(descriptor, [=](Socket& socket) {
    return socket.set_option(level, name, {value, size});
  });
  if (auto* timeout = timeout_of(descriptor, level, name); timeout != nullptr && error == 0) {
    if (size < sizeof(timeval)) {
      return -EINVAL;
    }
    *timeout = to_time(*reinterpret_cast<const timeval*>(value));
  }
  return error;
}

long get_option(int descriptor, int level, int name, void* value, socklen_t* size) {
  if (const auto* timeout = timeout_of(descriptor, level, name)) {
    give(bytes_of(to_timeval(*timeout)), value, size);
    return 0;
  }
  if (level == SOL_SOCKET && name == SO_PEERCRED) {
    give(bytes_of(ucred{process_id}), value, size);
    return 0;
  }
  return with_socket(descriptor, [=](const Socket& socket) {
    const int option = level == SOL_SOCKET ? name : 0;
    give(bytes_of<int>(option == SO_TYPE                            ? socket.type
                       : option == SO_DOMAIN                        ? socket.family
                       : option == SO_RCVBUF || option == SO_SNDBUF ? ByteQueue::capacity
                                                                    : socket.option(level, name)),
         value, size);
    return 0L;
  });
}

template <bool of_peer>
long get_address(int descriptor, void* address, socklen_t* size) {
  return with_socket(descriptor, [=](const Socket& socket) {
    return socket.give_address(of_peer, address, size);
  });
}

}  // namespace

Socket::Socket(int its_family, int its_type) : File(own_kind), family(its_family), type(its_type) {
  auto** link = &first;
  while (*link != nullptr) {
    link = &(*link)->next_;
  }
  *link = this;
}

void Socket::close() {
  auto** link = &first;
  while (*link != this) {
    link = &(*link)->next_;
  }
  *link = next_;
}

long Socket::shut_down(int how) {
  has_input_ended = has_input_ended || how != SHUT_WR;
  change();
  return 0;
}

long Socket::set_option(int level, int name, std::string_view value) {
  auto* kept = std::ranges::find_if(options_, [=](const Option& one) {
    return one.name == 0 || (one.level == level && one.name == name);
  });
  if (kept != options_.end() && value.size() <= sizeof kept->value) {
    *kept = {level, name};
    std::ranges::copy(value, reinterpret_cast<char*>(&kept->value));
  }
  return 0;
}

int Socket::option(int level, int name) const {
  const auto* kept = std::ranges::find_if(
      options_, [=](const Option& one) { return one.level == level && one.name == name; });
  return kept != options_.end() ? kept->value : 0;
}

bool MessageSocket::deliver(std::string_view from, std::string_view bytes) {
  Header header{reading_of(CLOCK_REALTIME), static_cast<std::uint32_t>(bytes.size()),
                static_cast<std::uint32_t>(from.size())};
  if (inbox.room() < sizeof header + bytes.size()) {
    return false;
  }
  std::ranges::copy(from, header.from.data());
  inbox.append(bytes_of(header));
  inbox.append(bytes);
  change();
  return true;
}

MessageSocket::Header MessageSocket::first_header() const {
  Header header{};
  std::memcpy(&header, inbox.bytes().data(), std::min(sizeof header, inbox.size()));
  return header;
}

long MessageSocket::read(Transfer& transfer) {
  if (const auto error = await_input(transfer); error != 0 || inbox.size() == 0) {
    return error;
  }
  const auto header = first_header();
  const auto size = transfer.scatter(0, {&inbox.bytes()[0] + sizeof header, header.size});
  auto& message = transfer.message;
  give({header.from.data(), header.from_size}, message.msg_name, &message.msg_namelen);
  message.msg_flags = size < header.size ? MSG_TRUNC : 0;
  last_date_ = header.date;
  const int stamp_option = option(SOL_SOCKET, SO_TIMESTAMP) != 0     ? SO_TIMESTAMP
                           : option(SOL_SOCKET, SO_TIMESTAMPNS) != 0 ? SO_TIMESTAMPNS
                                                                     : 0;
  constexpr auto stamp_size = CMSG_LEN(sizeof(timespec));
  message.msg_controllen =
      stamp_option != 0 && message.msg_controllen >= stamp_size ? stamp_size : 0;
  if (auto* stamp = CMSG_FIRSTHDR(&message)) {
    *stamp = {stamp_size, SOL_SOCKET, stamp_option};
    auto date = to_timespec(header.date);
    date.tv_nsec /= stamp_option == SO_TIMESTAMP ? microsecond : 1;
    std::memcpy(CMSG_DATA(stamp), &date, sizeof date);
  }
  if ((transfer.flags & MSG_PEEK) == 0) {
    inbox.drop(sizeof header + header.size);
    change();
  }
  return static_cast<long>((transfer.flags & MSG_TRUNC) != 0 ? header.size : size);
}

long MessageSocket::control(unsigned request, void* argument) {
  if (request == FIONREAD) {
    *static_cast<int*>(argument) = static_cast<int>(first_header().size);
  } else if (request == SIOCGSTAMP_OLD) {
    *static_cast<timeval*>(argument) = to_timeval(last_date_);
  } else {
    return -ENOTTY;
  }
  return 0;
}

void serve_sockets() {
  serve(SYS_socket, create_socket);
  serve(SYS_bind, bind_socket);
  serve(SYS_connect, connect_socket);
  serve(SYS_accept4, accept_connection);
  serve(
      SYS_accept, +[](int descriptor, void* address, socklen_t* size) {
        return accept_connection(descriptor, address, size, 0);
      });
  serve(
      SYS_listen, +[](int descriptor) {
        return with_socket(descriptor, [](Socket& socket) { return socket.listen(); });
      });
  serve(
      SYS_shutdown, +[](int descriptor, int how) {
        return with_socket(descriptor, [=](Socket& socket) { return socket.shut_down(how); });
      });
  serve(SYS_setsockopt, set_option);
  serve(SYS_getsockopt, get_option);
  serve(SYS_getsockname, get_address<false>);
  serve(SYS_getpeername, get_address<true>);
}

}  // namespace orrery::hosted
