#include "orrery/system/descriptor.hpp"

#include <cerrno>
#include <system_error>

#include <sys/resource.h>
#include <unistd.h>

namespace orrery {

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

bool Descriptor::write_all(std::string_view bytes) const noexcept {
  while (!bytes.empty()) {
    const auto written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(written < 0 ? 0 : written);
  }
  return true;
}

void allow_many_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

std::string errno_text() {
  return std::generic_category().message(errno);
}

}  // namespace orrery
