#include "orrery/fmi/fmu_source.hpp"

#include <map>

#include "orrery/fmi/library_state.hpp"

namespace orrery {
namespace {

Result<std::shared_ptr<const ScratchFolder>> create_shared_folder() {
  return ScratchFolder::create().map([](ScratchFolder folder) {
    return std::make_shared<const ScratchFolder>(std::move(folder));
  });
}

}  // namespace

Result<std::shared_ptr<FmuSource>> FmuSource::open(const std::filesystem::path& path) {
  thread_local std::map<std::filesystem::path, std::weak_ptr<FmuSource>> opened;
  auto& entry = opened[path];
  if (auto held = entry.lock()) {
    return held;
  }
  return FmuFile::open(path).map([&](FmuFile file) {
    auto source = std::make_shared<FmuSource>(std::move(file));
    entry = source;
    return source;
  });
}

Result<FmuSource::Place> FmuSource::place_an_instance() {
  return file_.find_library().and_then([this](const std::filesystem::path& library) {
    return first_ ? place_another(library) : place_the_first(library);
  });
}

Result<FmuSource::Place> FmuSource::place_the_first(const std::filesystem::path& library) {
  return create_shared_folder().and_then([&](const auto& folder) {
    return file_.lay_out(folder->path()).map([&] {
      first_ = folder;
      has_state_ = may_keep_state(folder->path() / library);
      return Place{folder->path(), folder->path() / library, folder};
    });
  });
}

Result<FmuSource::Place> FmuSource::place_another(const std::filesystem::path& library) {
  const auto& first = first_->path();
  if (!has_state_ && !file_.has_packed_resources()) {
    return Place{first, first / library, first_};
  }
  if (!others_) {
    auto created = create_shared_folder();
    if (!created) {
      return failure(created.error());
    }
    others_ = std::move(*created);
  }
  const auto folder = others_->path() / std::to_string(++folders_);
  return file_.lay_out_again(first, folder, has_state_ ? std::optional(library) : std::nullopt)
      .map([&] {
        return Place{folder, (has_state_ ? folder : first) / library, first_, others_};
      });
}

}  // namespace orrery
