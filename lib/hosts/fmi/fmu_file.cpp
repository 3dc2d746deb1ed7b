#include "orrery/fmi/fmu_file.hpp"

#include <algorithm>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr const char* description_name = "modelDescription.xml";
constexpr std::string_view binaries_prefix = "binaries/";
constexpr std::string_view resources_prefix = "resources/";

#if defined(__aarch64__)
constexpr const char* own_platform = "aarch64-linux";
#else
constexpr const char* own_platform = "x86_64-linux";
#endif

Result<> check_description_size(std::uint64_t size) {
  if (size > FmuFile::max_description_mebibytes << 20U) {
    return failure(fmt::format("its {} is larger than the limit of {} MiB", description_name,
                               FmuFile::max_description_mebibytes));
  }
  return {};
}

Error cannot_copy(const fs::path& folder, const fs::filesystem_error& error) {
  return {fmt::format("it cannot be copied into {}: {}", quoted(folder.parent_path().string()),
                      error.code().message()),
          Blame::host};
}

/// Links each entry of `from` that `to` lacks.
void link_the_rest(const fs::path& from, const fs::path& to) {
  for (const auto& entry : fs::directory_iterator(from)) {
    if (const auto link = to / entry.path().filename(); !fs::exists(link)) {
      fs::create_symlink(entry.path(), link);
    }
  }
}

}  // namespace

Result<FmuFile> FmuFile::open(const fs::path& path) {
  FmuFile fmu(path);
  const auto read = [&]() -> Result<std::string> {
    try {
      std::error_code error;
      const auto status = fs::status(path, error);
      if (error || !(fs::is_directory(status) || fs::is_regular_file(status))) {
        return failure(error ? error.message() : "it is neither a file nor a folder");
      }
      return fs::is_directory(status) ? fmu.open_folder() : fmu.open_archive();
    } catch (const fs::filesystem_error& error) {
      return failure(quoted(error.path1().string()) + ": " + error.code().message());
    }
  };
  auto description = read().and_then(parse_model_description);
  if (!description) {
    return failure(fmu.blame(description.error()));
  }
  fmu.description_ = std::move(*description);
  return fmu;
}

Result<std::string> FmuFile::open_archive() {
  auto archive = ZipArchive::open(path_);
  if (!archive) {
    return failure(archive.error());
  }
  const auto& entries = archive_.emplace(std::move(*archive)).entries();
  std::string hint;
  for (const auto& [name, entry] : entries) {
    if (name.starts_with(binaries_prefix) && !name.ends_with('/')) {
      binaries_.insert(name.substr(binaries_prefix.size()));
    } else if (fs::path(name).filename() == description_name) {
      hint = "; there is " + quoted(name) + ", so pack it again from inside that folder";
    }
  }
  if (!entries.contains(description_name)) {
    return failure(
        fmt::format("it is not an FMU: the archive has no {}{}", description_name, hint));
  }
  return check_description_size(entries.at(description_name).size).and_then([&] {
    return archive_->read(description_name);
  });
}

Result<std::string> FmuFile::open_folder() {
  const auto file = path_ / description_name;
  if (!fs::is_regular_file(file)) {
    return failure(fmt::format("it is not an FMU: the folder has no {}", description_name));
  }
  if (const auto binaries = path_ / "binaries"; fs::is_directory(binaries)) {
    for (const auto& entry : fs::recursive_directory_iterator(binaries)) {
      if (entry.is_regular_file()) {
        binaries_.insert(entry.path().lexically_relative(binaries));
      }
    }
  }
  const auto size = fs::file_size(file);
  return check_description_size(size).and_then([&]() -> Result<std::string> {
    std::string text(size, '\0');
    if (!std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text))) {
      return failure(fmt::format("{}: {}", description_name, errno_text()));
    }
    return text;
  });
}

std::set<std::string> FmuFile::platforms() const {
  std::set<std::string> platforms;
  for (const auto& name : binaries_) {
    if (const auto slash = name.find('/'); slash != std::string::npos) {
      platforms.insert(name.substr(0, slash));
    }
  }
  return platforms;
}

Result<fs::path> FmuFile::find_library() const {
  if (description_.identifier.empty()) {
    const auto& offered = description_.interfaces;
    return failure(fmt::format(
        "it offers {}, and Orrery needs CoSimulation; export it for co-simulation, with a solver "
        "inside",
        offered.empty() ? "no interface" : fmt::format("only {}", fmt::join(offered, " and "))));
  }
  const auto file = '/' + description_.identifier + ".so";
  const auto usual = (description_.is_fmi3() ? own_platform : "linux64") + file;
  for (const auto& name : {own_platform + file, usual}) {
    if (binaries_.contains(name)) {
      return fs::path(binaries_prefix) / name;
    }
  }
  for (const auto& name : binaries_) {
    if (name == "linux64" + file ||
        (name.ends_with(".so") && fs::path(name).parent_path() == fs::path(usual).parent_path())) {
      return failure(printable(fmt::format(
          "it has {0}{1}, but by its fmiVersion and modelIdentifier its library has to be {0}{2}",
          binaries_prefix, name, usual)));
    }
  }
  const auto found = platforms();
  return failure(
      printable(fmt::format(
          "it lacks {}{}, and has {}; ask its supplier for a Linux build", binaries_prefix, usual,
          found.empty() ? "no binaries at all"
                        : fmt::format("binaries for {}", fmt::join(found, ", ")))),
      Blame::host);
}

Result<> FmuFile::lay_out(const fs::path& folder) const {
  if (archive_) {
    return archive_->unpack(folder);
  }
  try {
    for (const auto& name : binaries_) {
      const auto copy = folder / binaries_prefix / name;
      fs::create_directories(copy.parent_path());
      fs::copy_file(path_ / binaries_prefix / name, copy);
    }
    for (const auto* name : {description_name, "resources"}) {
      fs::create_symlink(fs::absolute(path_ / name), folder / name);
    }
  } catch (const fs::filesystem_error& error) {
    return failure(cannot_copy(folder, error));
  }
  return {};
}

bool FmuFile::has_packed_resources() const {
  return archive_ && std::ranges::any_of(archive_->entries(), [](const auto& entry) {
           return entry.first.starts_with(resources_prefix);
         });
}

Result<> FmuFile::lay_out_again(const fs::path& first, const fs::path& folder,
                                const std::optional<fs::path>& own_library) const {
  try {
    fs::create_directory(folder);
    if (own_library) {
      const auto platform = own_library->parent_path();
      fs::create_directory(folder / platform.parent_path());
      fs::copy(first / platform, folder / platform, fs::copy_options::recursive);
      link_the_rest(first / platform.parent_path(), folder / platform.parent_path());
    }
    // Not from `first`, where an instance may have written.
    return (archive_ ? archive_->unpack(folder, resources_prefix) : Result<>()).map([&] {
      link_the_rest(first, folder);
    });
  } catch (const fs::filesystem_error& error) {
    return failure(cannot_copy(folder, error));
  }
}

Error FmuFile::blame(const Error& cause) const {
  return {fmt::format("cannot load {}: {}", quoted(path_.string()), cause.message), cause.blame};
}

}  // namespace orrery
