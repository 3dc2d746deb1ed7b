#include "orrery/config/read_file.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

namespace orrery::config {
namespace {

using Clock = std::chrono::steady_clock;

/// Never blocks: opening a FIFO would otherwise wait for a writer, perhaps for ever.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& file)
      : descriptor_(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  ~InputFile() {
    if (is_open()) {
      ::close(descriptor_);
    }
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// False once the deadline has passed.
  [[nodiscard]] bool await(Clock::time_point deadline) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd request{.fd = descriptor_, .events = POLLIN};
    return left > 0 && ::poll(&request, 1, static_cast<int>(left)) != 0;
  }

 private:
  int descriptor_;
};

std::string cause_of(int error) {
  return error == EISDIR ? "it is a directory, not a file" : std::generic_category().message(error);
}

}  // namespace

Result<std::string> read_file(const std::filesystem::path& file, std::chrono::seconds patience) {
  const InputFile input(file);
  if (!input.is_open()) {
    return failure(cause_of(errno));
  }
  const auto deadline = Clock::now() + patience;
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const auto size = ::read(input.descriptor(), chunk.data(), chunk.size())) {
    if (size > 0) {
      bytes.append(chunk.data(), size);
    } else if (errno != EAGAIN && errno != EINTR) {
      return failure(cause_of(errno));
    } else if (!input.await(deadline)) {
      return failure(fmt::format(
          "it is a pipe or a device that did not end within the limit of {} s", patience.count()));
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
