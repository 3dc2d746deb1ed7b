#include "orrery/testing/report_folder.hpp"

#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "orrery/config/read_file.hpp"
#include "orrery/system/installed_file.hpp"
#include "orrery/testing/html_report.hpp"
#include "orrery/testing/junit.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view json_report_name = "report.json";

/// Only a folder that holds this is ever emptied: --out may name one with users' own files in it.
constexpr std::string_view case_marker = ".orrery-case";

tl::unexpected<Error> cannot_write(const fs::path& path, const std::string& cause) {
  return failure(fmt::format("cannot write {}: {}", path.string(), cause), Blame::host);
}

Result<> replace_file(const fs::path& file, std::string_view content) {
  const auto draft = file.string() + ".new";
  Descriptor stream(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!stream || !stream.write_all(content) || close(stream.release()) != 0 ||
      rename(draft.c_str(), file.c_str()) != 0) {
    const auto cause = errno_text();
    unlink(draft.c_str());
    return cannot_write(file, cause);
  }
  return {};
}

}  // namespace

Result<ReportFolder> ReportFolder::open(const fs::path& path) {
  const auto style_file = installed_file("share/orrery/report/report.css");
  auto style = config::read_file(style_file);
  if (!style) {
    return failure(fmt::format("cannot read {}: {}; install Orrery again", style_file.string(),
                               style.error().message),
                   Blame::host);
  }
  std::error_code error;
  fs::create_directories(path, error);
  Descriptor lock(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) {
    return failure(fmt::format("cannot make the folder \"{}\": {}; choose another --out",
                               path.string(), error ? error.message() : errno_text()));
  }
  if (access(path.c_str(), W_OK) != 0) {
    return failure(fmt::format("cannot write to the folder \"{}\": {}; choose another --out",
                               path.string(), errno_text()));
  }
  // A network file system may have no such locks, which is no reason to refuse.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return failure(
        fmt::format("another campaign is writing to {}; give each, and each shard, an "
                    "--out of its own",
                    path.string()));
  }
  return ReportFolder(path, std::move(lock), std::move(*style));
}

Result<Report> ReportFolder::read(const fs::path& folder) {
  std::error_code ignored;
  const auto file = fs::is_regular_file(folder, ignored) ? folder : folder / json_report_name;
  const std::ifstream stream(file);
  const auto unreadable = [&](const Error& error) {
    return Error{fmt::format("cannot read {}: {}", file.string(), error.message)};
  };
  if (!stream) {
    return failure(unreadable({errno_text()}));
  }
  std::ostringstream text;
  text << stream.rdbuf();
  return parse_report(text.view()).map_error(unreadable);
}

Result<> ReportFolder::write(const Report& report) const {
  return replace_file(path_ / json_report_name, report_text(report))
      .and_then([&] { return replace_file(path_ / "junit.xml", junit_xml(report)); })
      .and_then([&] { return replace_file(path_ / "report.html", html_report(report, style_)); });
}

Result<fs::path> ReportFolder::make_room(const fs::path& folder) const {
  const auto place = path_ / folder;
  std::error_code error;
  if (fs::exists(place / case_marker, error)) {
    fs::remove_all(place, error);
  } else if (fs::exists(place, error) && !fs::is_empty(place, error)) {
    return failure(
        fmt::format("{} holds files that are not a case's; choose another --out", place.string()));
  }
  if (!error) {
    fs::create_directories(place, error);
  }
  if (error || !std::ofstream(place / case_marker)) {
    return cannot_write(place, error ? error.message() : errno_text());
  }
  return place;
}

}  // namespace orrery::campaign
