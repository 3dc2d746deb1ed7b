#include "orrery/run/arming_mark.hpp"

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): start-up.
/// By the XDG Base Directory Specification. Unlike /run and /tmp, it outlasts a power cut.
std::filesystem::path user_state_folder() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/') {
    return state;
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home != '/') {
    const auto* user = getpwuid(geteuid());
    home = user != nullptr ? user->pw_dir : "/";
  }
  return std::filesystem::path(home) / ".local/state";
}
// NOLINTEND(concurrency-mt-unsafe)

std::filesystem::path mark_for(const std::filesystem::path& state_folder,
                               const ScenarioSource& source) {
  std::error_code unknown;
  if (!state_folder.empty()) {
    return absolute(state_folder, unknown) / "armed";
  }
  const auto bench =
      fmt::format("{}\n{}", absolute(source.file, unknown).lexically_normal().string(),
                  fmt::join(source.overrides, "\n"));
  return user_state_folder() / fmt::format("orrery/armed-{:016x}", std::hash<std::string>()(bench));
}

/// It sets errno if it fails.
bool create_durably(const std::filesystem::path& file) {
  std::error_code shown_by_open;
  create_directories(file.parent_path(), shown_by_open);
  const Descriptor mark(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!mark || fsync(mark.get()) != 0) {
    return false;
  }
  const Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  return folder && fsync(folder.get()) == 0;
}

}  // namespace

ArmingMark::ArmingMark(const std::filesystem::path& state_folder, const ScenarioSource& source)
    : file_(mark_for(state_folder, source)) {
  if (create_durably(file_)) {
    return;
  }
  const bool is_there = errno == EEXIST;
  const auto cause = errno_text();
  const auto name = printable(file_.string());
  objection_ = is_there ? fmt::format("an earlier orreryd did not end cleanly, and left {}", name)
                        : fmt::format(
                              "a crash would go unnoticed, as {} cannot be written ({}) and "
                              "--state-dir names no better place",
                              name, cause);
}

void ArmingMark::remove() {
  if (!objection_) {
    unlink(file_.c_str());
  }
}

}  // namespace orrery
