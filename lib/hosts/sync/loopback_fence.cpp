#include "orrery/sync/loopback_fence.hpp"

#include <cerrno>
#include <filesystem>

#include <netinet/in.h>
#include <sys/socket.h>

#include "orrery/system/descriptor.hpp"

namespace orrery::dds {
namespace {

bool is_open_to_all(int descriptor) {
  sockaddr_in address{};
  socklen_t address_size = sizeof address;
  int type = 0;
  socklen_t type_size = sizeof type;
  return getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &address_size) == 0 &&
         address.sin_family == AF_INET && address.sin_addr.s_addr == INADDR_ANY &&
         getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_DGRAM;
}

std::set<int> sockets_open_to_all() {
  std::set<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (const int descriptor = std::stoi(entry.path().filename()); is_open_to_all(descriptor)) {
      found.insert(descriptor);
    }
  }
  return found;
}

}  // namespace

LoopbackFence::LoopbackFence() : earlier_(sockets_open_to_all()) {}

Result<> LoopbackFence::enclose() const {
  constexpr std::string_view loopback = "lo";
  for (const int socket : sockets_open_to_all()) {
    // EPERM means that it is tied already. The other two, that another thread has just closed it.
    if (!earlier_.contains(socket) &&
        setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, loopback.data(), loopback.size()) != 0 &&
        errno != EPERM && errno != EBADF && errno != ENOTSOCK) {
      return failure("cannot keep DDS on loopback: " + errno_text(), Blame::host);
    }
  }
  return {};
}

}  // namespace orrery::dds
