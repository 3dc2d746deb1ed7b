#include "orrery/card/aim_library.hpp"

#include <map>
#include <mutex>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::mil1553::aim {

Result<std::shared_ptr<const Library>> Library::load(const std::string& name) {
  const auto file = DriverLibrary::open(name);
  if (!file) {
    return failure(fmt::format("cannot load AIM's library {}: {}; install AIM's board support "
                               "package, or give the library's path as `library`",
                               quoted(name), file.error().message),
                   Blame::host);
  }

  static std::mutex mutex;
  static std::map<const void*, std::weak_ptr<const Library>> in_use;
  const std::lock_guard lock(mutex);
  if (auto shared = in_use[file->identity()].lock()) {
    return shared;
  }
  auto library = std::make_shared<Library>(*file);
  if (library->missing_ != nullptr) {
    return failure(fmt::format("{} has no function {}, so it is not version 24 of libaim_mil",
                               quoted(name), library->missing_),
                   Blame::host);
  }
  library->boards_ = library->init.call();
  if (library->boards_ <= 0) {
    return failure(
        "AIM's library finds no board; check that one is fitted, that its kernel driver is "
        "loaded, and that this user may open /dev/aim*",
        Blame::host);
  }
  in_use[file->identity()] = library;
  return library;
}

Library::~Library() {
  if (missing_ == nullptr) {
    exit.call();
  }
}

const char* Library::explain(Status status) const noexcept {
  const char* text = error_message.call(status);
  return text != nullptr ? text : "unknown error";
}

}  // namespace orrery::mil1553::aim
