#include "orrery/fmi/zip_archive.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <zip.h>

#include "orrery/core/text.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

/// Tools on Windows write backslashes, and others begin each name with "./".
Result<std::string> plain_name(std::string_view written) {
  if (written.size() > ZipArchive::max_name) {
    return failure(fmt::format("the name {} is longer than the limit of {} bytes", quoted(written),
                               ZipArchive::max_name));
  }
  std::string slashed(written);
  std::ranges::replace(slashed, '\\', '/');
  const std::filesystem::path path(slashed);
  if (path.is_absolute() || slashed.find(":/") == 1 ||
      std::find(path.begin(), path.end(), "..") != path.end()) {
    return failure("the entry " + quoted(written) + " could lead out of the archive");
  }
  const auto name = path.lexically_normal().string();
  return name == "." ? "" : name;
}

std::string zip_error_text(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

}  // namespace

Result<ZipArchive> ZipArchive::open(const std::filesystem::path& file) {
  int code = 0;
  auto* opened = zip_open(file.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) {
    return failure(code == ZIP_ER_NOZIP ? "it is not a ZIP archive, or it is cut short"
                                        : zip_error_text(code));
  }
  ZipArchive archive;
  archive.archive_.reset(opened, zip_discard);
  return archive.list().map([&] { return std::move(archive); });
}

Result<> ZipArchive::list() {
  const auto count = zip_get_num_entries(archive_.get(), 0);
  if (count > max_entries) {
    return failure(fmt::format("it has {} entries, and the limit is {}", count, max_entries));
  }
  auto room = max_gibibytes << 30U;
  for (std::int64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive_.get(), index, 0, &status) != 0) {
      return failure(zip_strerror(archive_.get()));
    }
    if (status.size > room) {
      return failure(
          fmt::format("it unpacks to more than the limit of {} GiB; if that is right, unpack it "
                      "yourself and name the folder",
                      max_gibibytes));
    }
    room -= status.size;
    const auto name = plain_name(status.name);
    if (!name) {
      return failure(name.error());
    }
    if (!name->empty() && !entries_.emplace(*name, Entry{status.index, status.size}).second &&
        !name->ends_with('/')) {
      return failure("it holds " + quoted(*name) + " twice");
    }
  }
  return {};
}

Result<> ZipArchive::pour(const std::string& name, const Sink& sink) const {
  const auto damaged = [&](std::string_view cause) {
    return failure(fmt::format("{} cannot be unpacked: {}", quoted(name), cause));
  };
  auto [index, left] = entries_.at(name);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  if (!file) {
    return damaged(zip_strerror(archive_.get()));
  }
  std::array<char, 16'384> buffer{};
  while (const auto count = zip_fread(file.get(), buffer.data(), buffer.size())) {
    if (count < 0) {
      return damaged(zip_file_strerror(file.get()));
    }
    const auto size = static_cast<std::size_t>(count);
    if (size > left) {
      return damaged("it is larger than the archive says");
    }
    left -= size;
    if (auto taken = sink({buffer.data(), size}); !taken) {
      return taken;
    }
  }
  return {};
}

Result<std::string> ZipArchive::read(const std::string& name) const {
  std::string content;
  const auto append = [&](std::string_view piece) {
    content += piece;
    return Result<>();
  };
  return pour(name, append).map([&] { return std::move(content); });
}

Result<> ZipArchive::unpack(const std::filesystem::path& folder, std::string_view prefix) const {
  for (const auto& entry : entries_) {
    const auto& name = entry.first;
    if (!name.starts_with(prefix)) {
      continue;
    }
    const auto unwritable = [&](const std::string& cause) {
      return failure(fmt::format("{} cannot be unpacked into {}: {}", quoted(name),
                                 quoted(folder.parent_path().string()), cause),
                     Blame::host);
    };
    const auto path = folder / name;
    std::error_code error;
    std::filesystem::create_directories(path.parent_path(), error);
    if (error) {
      return unwritable(error.message());
    }
    if (name.ends_with('/')) {
      continue;
    }
    // Executable, since some FMUs start a program that is among their resources.
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU));
    if (!file) {
      return unwritable(errno_text());
    }
    const auto write = [&](std::string_view piece) {
      return file.write_all(piece) ? Result<>() : unwritable(errno_text());
    };
    if (auto poured = pour(name, write); !poured) {
      return poured;
    }
  }
  return {};
}

}  // namespace orrery
