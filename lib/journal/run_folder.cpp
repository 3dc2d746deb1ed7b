#include "orrery/journal/run_folder.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <vector>

#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"
#include "orrery/journal/run_file.hpp"

namespace orrery {
namespace {

constexpr std::string_view run_extension = ".orr";
constexpr std::size_t longest_run_name = 40;

bool is_named_by_date(std::string_view name) {
  constexpr std::string_view form = "00000000T000000Z-";
  const auto fits = [](char wanted, unsigned char found) {
    return wanted == '0' ? std::isdigit(found) != 0 : wanted == static_cast<char>(found);
  };
  return name.size() > form.size() && name.ends_with(run_extension) &&
         std::equal(form.begin(), form.end(), name.begin(), fits);
}

struct KeptRun {
  std::filesystem::file_time_type written;
  std::filesystem::path path;
  std::uint64_t size;

  auto operator<=>(const KeptRun&) const = default;
};

/// The oldest first.
std::vector<KeptRun> list_other_runs(const std::filesystem::path& own) {
  std::vector<KeptRun> runs;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(own.parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    const auto& path = entry->path();
    std::error_code gone;
    if (path == own || entry->is_symlink(gone) || !is_named_by_date(path.filename().string())) {
      continue;
    }
    const auto header = read_file_header(path);
    const auto size = entry->file_size(gone);
    if (header && header->kind == FileKind::run && !gone) {
      runs.push_back({entry->last_write_time(gone), path, size});
    }
  }
  std::sort(runs.begin(), runs.end());
  return runs;
}

}  // namespace

std::filesystem::path RunFolder::file_for(std::string_view name, ZuluTime now) const {
  auto file = format_date(std::chrono::floor<std::chrono::seconds>(now));
  std::erase_if(file, [](char c) { return c == '-' || c == ':'; });
  file += '-';
  for (const char c : name.substr(0, longest_run_name)) {
    file += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' ? c : '_';
  }
  return path / file.append(run_extension);
}

void RunFolder::make_room(const std::filesystem::path& own, std::uint64_t size) const {
  const auto runs = list_other_runs(own);
  auto count = runs.size() + 1;
  for (const auto& run : runs) {
    size += run.size;
  }
  for (const auto& run : runs) {
    if (size <= budget && count <= max_runs) {
      return;
    }
    if (std::error_code error; !is_being_written(run.path) && remove(run.path, error)) {
      std::filesystem::remove(run.path.string() + "-journal", error);
      size -= run.size;
      --count;
    }
  }
}

Result<std::uint64_t> parse_budget(std::string_view text) {
  const auto end = std::min(text.find_first_not_of("0123456789. "), text.size());
  const auto number = parse_real(trimmed(text.substr(0, end)));
  const auto unit = trimmed(text.substr(end));
  const auto power = unit.empty() ? std::string_view::npos : std::string_view("kMGT").find(unit[0]);
  const bool has_prefix = power != std::string_view::npos;
  const auto rest = unit.substr(has_prefix ? 1 : 0);
  if (!number || !(rest.empty() || rest == "B" || (has_prefix && rest == "iB"))) {
    return failure(quoted(text) + " is not a size; write it like 500MB or 2GiB");
  }
  const auto bytes = *number * std::pow(rest == "B" ? 1000 : 1024, has_prefix ? power + 1 : 0);
  if ((bytes > 0 && bytes < RunFolder::least_budget) || bytes > 1e18) {
    return failure(quoted(text) + " is not 0, or from 1MiB to a million TB");
  }
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace orrery
