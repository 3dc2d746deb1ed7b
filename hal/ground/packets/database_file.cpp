#include "orrery/packets/database_file.hpp"

#include <fstream>

#include <fmt/core.h>

#include "orrery/mib/reader.hpp"
#include "orrery/system/text_file.hpp"
#include "orrery/xtce/reader.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_database_mebibytes = 256;

Result<std::string> start_of_file(const fs::path& file, std::size_t size) {
  std::string bytes(size, '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream.is_open() || stream.read(bytes.data(), std::ssize(bytes)).bad()) {
    return failure(errno_text());
  }
  bytes.resize(stream.gcount());
  return bytes;
}

std::string in_lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char each) { return std::tolower(each); });
  return text;
}

bool is_xml(const fs::path& file) {
  const auto start = start_of_file(file, 1024).and_then(as_utf8).value_or("");
  const auto first = start.find_first_not_of(" \t\r\n");
  return first != std::string::npos && start[first] == '<';
}

bool is_table_of_mib(const fs::path& path) {
  std::error_code unknown;
  return in_lower_case(path.extension()) == ".dat" && is_regular_file(path, unknown) &&
         !is_xml(path);
}

}  // namespace

bool is_mission_database(const fs::path& path) {
  std::error_code unknown;
  if (!is_regular_file(path, unknown)) {
    return is_directory(path, unknown);
  }
  return is_xml(path) || is_table_of_mib(path);
}

tl::expected<mission::Files, Mistake> read_database_files(const fs::path& path) {
  const auto unreadable = [](const fs::path& file, const std::string& cause) {
    return tl::unexpected(Mistake{{file}, "cannot read it: " + cause});
  };
  if (is_table_of_mib(path)) {
    return tl::unexpected(Mistake{{path}, "this is one table; for a MIB, give its folder"});
  }
  std::error_code error;
  mission::Files files{path, is_directory(path, error)};
  std::map<std::string, fs::path> chosen;
  if (files.is_folder) {
    for (const auto& entry : fs::directory_iterator(path, error)) {
      const auto name = in_lower_case(entry.path().filename());
      if (name.ends_with(".dat") && !name.starts_with('.') && !chosen.emplace(name, entry).second) {
        return unreadable(path, fmt::format("it has {} twice, in upper and lower case", name));
      }
    }
  } else {
    chosen[""] = path;
  }
  auto room = max_database_mebibytes << 20U;
  for (const auto& [name, file] : chosen) {
    const auto size = file_size(file, error);
    if (error) {
      return unreadable(file, error.message());
    }
    if (size > room) {
      return unreadable(path, fmt::format("a database has at most {} MiB", max_database_mebibytes));
    }
    auto bytes = start_of_file(file, size);
    if (!bytes) {
      return unreadable(file, bytes.error().message);
    }
    room -= size;
    files.contents[name] = std::move(*bytes);
  }
  if (error) {
    return unreadable(path, error.message());
  }
  return files;
}

tl::expected<mission::Database, Mistake> parse_database(const mission::Files& files) {
  if (files.is_folder) {
    return mib::read(files);
  }
  const auto file = files.contents.find("");
  return xtce::read(file != files.contents.end() ? file->second : std::string_view(), files.path);
}

}  // namespace orrery
