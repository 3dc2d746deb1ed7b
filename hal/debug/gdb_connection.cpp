#include "orrery/debug/gdb_connection.hpp"

#include <array>
#include <numeric>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

namespace orrery {
namespace {

/// "#" and two digits.
constexpr std::size_t trailer_size = 3;

}  // namespace

std::optional<std::string> GdbConnection::receive(Duration patience) {
  if (auto packet = take_packet(); packet || !is_open() || !is_readable(socket_, patience)) {
    return packet;
  }
  std::array<char, 4096> bytes{};
  const auto size = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (size <= 0 || received_.size() > 2 * max_packet_size) {
    close();
    return std::nullopt;
  }
  received_.append(bytes.data(), size);
  return take_packet();
}

std::optional<std::string> GdbConnection::take_packet() {
  received_.erase(0, received_.find_first_of("$\x03"));
  if (received_.starts_with(interrupt)) {
    received_.erase(0, 1);
    return std::string(interrupt);
  }
  const auto end = received_.find('#');
  if (end == std::string::npos || received_.size() < end + trailer_size) {
    return std::nullopt;
  }
  auto packet = received_.substr(1, end - 1);
  received_.erase(0, end + trailer_size);
  if (acknowledges_) {
    write("+");
  }
  return packet;
}

void GdbConnection::send(std::string_view packet) {
  const auto sum = static_cast<std::uint8_t>(std::accumulate(packet.begin(), packet.end(), 0));
  write(fmt::format("${}#{:02x}", packet, sum));
}

/// GDB reads each answer before it asks again, so the socket has room unless something is wrong.
void GdbConnection::write(std::string_view bytes) {
  if (is_open() && ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL) !=
                       std::ssize(bytes)) {
    close();
  }
}

bool is_readable(const Descriptor& descriptor, Duration patience) noexcept {
  using namespace std::chrono_literals;
  pollfd wanted{descriptor.get(), POLLIN, 0};
  const timespec time{.tv_sec = patience / 1s, .tv_nsec = (patience % 1s).count()};
  return ppoll(&wanted, 1, &time, nullptr) > 0;
}

}  // namespace orrery
