#include "orrery/config/read_file.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "orrery/system/descriptor.hpp"

namespace orrery::config {
namespace {

using Clock = std::chrono::steady_clock;

/// False once the deadline has passed.
bool await(const Descriptor& input, Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  pollfd request{.fd = input.get(), .events = POLLIN};
  return left > 0 && ::poll(&request, 1, static_cast<int>(left)) != 0;
}

std::string cause_of(int error) {
  return error == EISDIR ? "it is a directory, not a file" : std::generic_category().message(error);
}

}  // namespace

Result<std::string> read_file(const std::filesystem::path& file, std::chrono::seconds timeout) {
  // Opening a FIFO would otherwise wait for a writer, perhaps for ever.
  const Descriptor input(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
  if (!input) {
    return failure(cause_of(errno));
  }
  const auto deadline = Clock::now() + timeout;
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const auto size = ::read(input.get(), chunk.data(), chunk.size())) {
    if (size > 0) {
      bytes.append(chunk.data(), size);
    } else if (errno != EAGAIN && errno != EINTR) {
      return failure(cause_of(errno));
    } else if (!await(input, deadline)) {
      return failure(fmt::format(
          "it is a pipe or a device that did not end within the limit of {} s", timeout.count()));
    }
    if (bytes.size() > max_file_mebibytes << 20U) {
      return failure(fmt::format("its size is over the limit of {} MiB", max_file_mebibytes));
    }
  }
  if (std::error_code unknown; bytes.empty() && std::filesystem::is_fifo(file, unknown)) {
    return failure("it is a pipe that nothing writes to");
  }
  return bytes;
}

}  // namespace orrery::config
