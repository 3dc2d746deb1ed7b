#include "orrery/system/scratch_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// Nobody would choose this name for a folder of their own, which sweep() would remove.
constexpr std::string_view scratch_prefix = "orrery-scratch.";

std::filesystem::path scratch_parent() {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code ignored;
  return std::filesystem::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp", ignored);
}

/// Nothing, with errno set, unless the folder is this user's, is still there and was not locked.
Descriptor lock_folder(const std::filesystem::path& path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!folder || flock(folder.get(), LOCK_EX | LOCK_NB) != 0 || lstat(path.c_str(), &status) != 0 ||
      status.st_uid != geteuid()) {
    return {};
  }
  return folder;
}

}  // namespace

Result<ScratchFolder> ScratchFolder::create() {
  sweep();
  // Another process's sweep can come between the making and the locking.
  for (int attempt = 0; attempt < 8; ++attempt) {
    auto path = (scratch_parent() / scratch_prefix).string() + "XXXXXX";
    if (mkdtemp(path.data()) == nullptr) {
      break;
    }
    if (auto lock = lock_folder(path)) {
      return ScratchFolder(path, std::move(lock));
    }
    const int cause = errno;
    rmdir(path.c_str());
    errno = cause;
  }
  const auto cause = errno_text();
  return failure("no folder can be made in " + quoted(scratch_parent().string()) + " (" + cause +
                     "); set TMPDIR",
                 Blame::host);
}

void ScratchFolder::sweep() {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(scratch_parent(), error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with(scratch_prefix)) {
      const ScratchFolder abandoned(entry->path(), lock_folder(entry->path()));
    }
  }
}

ScratchFolder::~ScratchFolder() {
  if (lock_) {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
}

}  // namespace orrery
