#include "orrery/campaign/report_folder.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "orrery/campaign/html_report.hpp"
#include "orrery/campaign/junit.hpp"
#include "orrery/config/read_file.hpp"
#include "orrery/run_file/run_file.hpp"
#include "orrery/system/installed_file.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view json_report_name = "report.json";
constexpr std::string_view junit_name = "junit.xml";
constexpr std::string_view page_name = "report.html";
constexpr std::array report_names{json_report_name, junit_name, page_name};

constexpr std::string_view seal_start = "<!-- Orrery ";

Result<std::string> text_of(const fs::path& file) {
  const std::ifstream stream(file);
  if (!stream) {
    return failure(errno_text());
  }
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

/// A last line with the hash of all before it, which tells our file from one that was edited.
std::string sealed(std::string_view markup) {
  return fmt::format("{}{}{} -->\n", markup, seal_start, hash_of_bytes(markup));
}

bool is_own_report(const fs::path& file) {
  const auto text = text_of(file);
  if (!text || text->empty()) {
    return text.has_value();
  }
  if (file.filename() == json_report_name) {
    return parse_report(*text).has_value();
  }
  if (const auto seal = text->rfind(seal_start); seal != std::string::npos) {
    return *text == sealed(std::string_view(*text).substr(0, seal));
  }
  // A release that recorded no build made no seals either.
  const auto report = ReportFolder::read(file.parent_path());
  if (!report || !report->build.empty()) {
    return false;
  }
  const auto mark = file.filename() == page_name
                        ? "<footer>Orrery " + report->orrery
                        : " timestamp=\"" + report->started.substr(0, report->started.find('Z'));
  return text->find(mark) != std::string::npos;
}

Result<> check_reports_are_own(const fs::path& folder) {
  for (const auto name : report_names) {
    const auto file = folder / name;
    std::error_code absent;
    const auto status = fs::symlink_status(file, absent);
    if (fs::exists(status) && !fs::is_directory(status) &&
        !(fs::is_regular_file(status) && is_own_report(file))) {
      return failure(fmt::format(
          "{} is not a report as Orrery wrote it, and would be replaced; move it away, or choose "
          "another --out",
          file.string()));
    }
  }
  return {};
}

}  // namespace

Result<> replace_file(const fs::path& file, std::string_view content) {
  const auto draft = file.parent_path() / draft_name;
  Descriptor stream(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!stream || !stream.write_all(content) || close(stream.release()) != 0 ||
      rename(draft.c_str(), file.c_str()) != 0) {
    const auto cause = errno_text();
    unlink(draft.c_str());
    return failure(fmt::format("cannot write {}: {}", file.string(), cause), Blame::host);
  }
  return {};
}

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
  return check_reports_are_own(path).map(
      [&] { return ReportFolder(path, std::move(lock), std::move(*style)); });
}

Result<Report> ReportFolder::read(const fs::path& folder) {
  std::error_code ignored;
  const auto file = fs::is_regular_file(folder, ignored) ? folder : folder / json_report_name;
  return text_of(file).and_then(parse_report).map_error([&](const Error& error) {
    return Error{fmt::format("cannot read {}: {}", file.string(), error.message)};
  });
}

bool ReportFolder::is_at(const fs::path& folder) {
  return std::ranges::all_of(report_names, [&](std::string_view name) {
    std::error_code absent;
    return fs::exists(folder / name, absent);
  });
}

std::string ReportFolder::replacement() const {
  std::error_code absent;
  return fs::exists(path_ / json_report_name, absent)
             ? "replacing the earlier reports in " + path_.string()
             : "";
}

Result<> ReportFolder::write(const Report& report) const {
  // report.json comes last: it says whether the other two have to be sealed.
  return replace_file(path_ / junit_name, sealed(junit_xml(report)))
      .and_then(
          [&] { return replace_file(path_ / page_name, sealed(html_report(report, style_))); })
      .and_then([&] { return replace_file(path_ / json_report_name, report_text(report)); });
}

}  // namespace orrery::campaign
