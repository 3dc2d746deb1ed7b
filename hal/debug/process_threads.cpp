#include "orrery/debug/process_threads.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

std::array<char, 32> proc_path(int id, std::string_view entry) {
  std::array<char, 32> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/{}/{}", id, entry);
  return path;
}

bool is_live(int thread_id) {
  char first = 0;
  return readlink(proc_path(thread_id, "exe").data(), &first, 1) > 0 || errno == EACCES;
}

bool has_tracer(int thread_id) {
  constexpr std::string_view key = "TracerPid:\t";
  const Descriptor file(open(proc_path(thread_id, "status").data(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> bytes{};
  const std::string_view status(
      bytes.data(), std::max<ssize_t>(read(file.get(), bytes.data(), bytes.size() - 1), 0));
  const auto place = status.find(key);
  return place != std::string_view::npos && bytes.at(place + key.size()) != '0';
}

/// The first that `fits`, or 0.
int find_thread(int process_id, bool (*fits)(int thread_id)) {
  const Descriptor folder(open(proc_path(process_id, "task").data(), O_RDONLY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 1024> entries{};
  for (ssize_t size = 0; (size = getdents64(folder.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t place = 0; place < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries.at(place));
      if (const auto id = static_cast<int>(std::strtol(entry->d_name, nullptr, 10)); fits(id)) {
        return id;
      }
      place += entry->d_reclen;
    }
  }
  return 0;
}

}  // namespace

int live_thread_of(int process_id) noexcept {
  return is_live(process_id) ? process_id : find_thread(process_id, is_live);
}

bool is_traced(int process_id) noexcept {
  return has_tracer(live_thread_of(process_id));
}

bool is_wholly_traced(int process_id) noexcept {
  return find_thread(process_id, [](int id) { return is_live(id) && !has_tracer(id); }) == 0;
}

}  // namespace orrery
