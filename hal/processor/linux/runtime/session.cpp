#include "session.hpp"

#include <algorithm>

#include <sys/mman.h>
#include <sys/uio.h>

#include "failure.hpp"

namespace orrery::hosted {

Setup setup;
Time limit = 0;

namespace {

Channel* channel = nullptr;
Spinner spinner;
std::uint32_t line_length = 0;

Message exchange(const Message& message) {
  channel->message = message;
  channel_pass_and_spin(channel, side_child, &spinner);
  // No time-out: the kernel ends this process with Orrery's.
  while (!channel_await(channel, side_child, nullptr)) {
  }
  return channel->message;
}

/// The kernel copies, since the address may be anything.
bool copy_memory(long call, const Message& request) {
  const iovec own{channel->data, request.size};
  const iovec asked{from_register<void*>(static_cast<long>(request.address)), request.size};
  return kernel(call, running->host_id, &own, 1, &asked, 1, 0) == request.size;
}

bool receive(const Message& arrival) {
  now = std::max(now, arrival.time);
  const auto& port = ports()[arrival.port];
  const std::string_view bytes(channel->data, arrival.size);
  switch (port.kind) {
    case port_udp:
      return receive_udp(port, bytes);
    case port_tcp:
      return receive_tcp(port, bytes);
    case port_can:
      return receive_can(port, static_cast<std::uint32_t>(arrival.address), bytes);
    default:
      return receive_serial(port, bytes);
  }
}

std::uint32_t report_as_it_is(const Message& message) {
  auto request = exchange(message);
  while (request.kind != message_run) {
    const bool is_done = request.kind == message_receive ? receive(request)
                         : request.kind == message_read
                             ? copy_memory(SYS_process_vm_readv, request)
                             : copy_memory(SYS_process_vm_writev, request);
    const bool is_awake = std::ranges::count(threads(), Thread::State::ready, &Thread::state) > 0;
    request = exchange(
        {.kind = message_done, .value = is_done ? 0U : EFAULT, .time = is_awake ? now : never});
  }
  limit = request.time;
  return request.value;
}

}  // namespace

void open_session() {
  const auto address = kernel(SYS_mmap, 0, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED,
                              channel_descriptor, 0);
  require(address > 0 && kernel(SYS_read, STDIN_FILENO, &setup, sizeof setup) == sizeof setup,
          "only Orrery can start this");
  channel = from_register<Channel*>(address);
  require(channel->version == channel_version,
          "its runtime is of another version than Orrery; install both anew");
  kernel(SYS_close, channel_descriptor);
}

long report_ready() {
  return report_as_it_is(
      {.kind = message_ready, .value = static_cast<std::uint32_t>(running->host_id)});
}

void report_stop(Time due) {
  report_as_it_is({.kind = message_stopped, .time = due});
}

std::uint32_t report(Message message, std::string_view bytes) {
  message.time = now;
  message.size = static_cast<std::uint32_t>(bytes.size());
  std::ranges::copy(bytes, channel->sent);
  return report_as_it_is(message);
}

void report_end(Message message, std::string_view bytes) {
  for (;;) {
    report(message, bytes);
  }
}

void print(std::string_view text) {
  for (const char character : text) {
    channel->console[channel->console_size++] = character;
    if (character == '\n' || ++line_length == channel_line_size) {
      line_length = 0;
      report({.kind = message_line});
    }
  }
}

std::span<const ChannelPort> ports() {
  return {channel->ports, channel->port_count};
}

const ChannelPort* find_port(PortKind kind, std::uint32_t number) {
  const auto found = std::ranges::find_if(
      ports(), [=](const auto& port) { return port.kind == kind && port.number == number; });
  return found != ports().end() ? &*found : nullptr;
}

const ChannelPort* find_port(PortKind kind, std::string_view name) {
  const auto found = std::ranges::find_if(
      ports(), [=](const auto& port) { return port.kind == kind && port.name == name; });
  return found != ports().end() ? &*found : nullptr;
}

SendResult send_on(const ChannelPort& port, std::uint32_t address, std::string_view bytes) {
  if (bytes.size() > channel_data_size) {
    fail_as_uncovered("for more than the 8192 bytes that a bus carries at once");
  }
  return static_cast<SendResult>(
      report({.kind = message_send, .port = index_of(port), .address = address}, bytes));
}

void warn_of_unjoined(PortKind kind, std::string_view name, std::uint32_t number) {
  ChannelPort port{.kind = kind, .number = number};
  std::copy_n(name.data(), std::min(name.size(), sizeof port.name - 1), port.name);
  report({.kind = message_unjoined}, bytes_of(port));
}

}  // namespace orrery::hosted
