#include "orrery/run_file/run_folder.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/run_reader.hpp"

namespace orrery {
namespace {

constexpr std::string_view run_extension = ".orr";
constexpr std::size_t longest_run_name = 40;

constexpr std::string_view date_form = "00000000T000000Z-";

bool is_named_by_date(std::string_view name) {
  const auto fits = [](char wanted, unsigned char found) {
    return wanted == '0' ? std::isdigit(found) != 0 : wanted == static_cast<char>(found);
  };
  return name.size() > date_form.size() && name.ends_with(run_extension) &&
         std::equal(date_form.begin(), date_form.end(), name.begin(), fits);
}

std::string as_part_of_file_name(std::string_view name) {
  std::string part;
  for (const char c : name.substr(0, longest_run_name)) {
    part += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' ? c : '_';
  }
  return part;
}

/// Whether the service has named the file, and nobody has changed that to keep it or a copy of it.
bool has_its_given_name(const std::filesystem::path& file, const RunInfo& run) {
  if (run.format > 1) {
    return run.fact(RunFolder::name_fact) == file.filename().string();
  }
  // Format 1 does not tell. The service added a number only to runs that it loaded in one second.
  constexpr std::int64_t most_in_a_second = 99;
  const auto name = file.stem().string().substr(date_form.size());
  const auto given = as_part_of_file_name(run.name);
  const auto number = parse_integer(name.substr(name.rfind('-') + 1)).value_or(0);
  return name == given ||
         (number >= 2 && number <= most_in_a_second && name == fmt::format("{}-{}", given, number));
}

/// In the order in which they make way.
enum class Worth { empty, ordinary, failure };

/// A run that has no proper end may have crashed the host.
Worth worth_of(const RunInfo& run) {
  if (run.result != "failed" && run.is_empty()) {
    return Worth::empty;
  }
  return run.result == "completed" || run.result == "stopped" ? Worth::ordinary : Worth::failure;
}

struct KeptRun {
  Worth worth;
  std::filesystem::file_time_type written;
  std::filesystem::path path;
  std::uint64_t size;

  auto operator<=>(const KeptRun&) const = default;
};

/// By their headers alone, so their worth is not known yet.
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
      runs.push_back({Worth::failure, entry->last_write_time(gone), path, size});
    }
  }
  return runs;
}

/// Opens each, to put first what goes first. Those that may be somebody else's are taken out.
void weigh(std::vector<KeptRun>& runs) {
  std::vector<KeptRun> ours;
  for (auto& run : runs) {
    if (!is_being_written(run.path)) {
      const auto reader = RunReader::open(run.path);
      if (!reader || !has_its_given_name(run.path, reader->info())) {
        continue;
      }
      run.worth = worth_of(reader->info());
    }
    ours.push_back(std::move(run));
  }
  std::sort(ours.begin(), ours.end());
  runs = std::move(ours);
}

/// Removes runs that are worth at most `dearest`, until the others take at most `room` bytes.
void remove_runs(const RunFolder& folder, const std::filesystem::path& own, std::uint64_t room,
                 Worth dearest) {
  auto runs = list_other_runs(own);
  const auto total_size = [&] {
    return std::transform_reduce(runs.begin(), runs.end(), std::uint64_t{0}, std::plus(),
                                 std::mem_fn(&KeptRun::size));
  };
  if (total_size() <= room && runs.size() < RunFolder::max_runs) {
    return;
  }
  weigh(runs);
  auto size = total_size();
  auto count = runs.size();
  for (const auto& run : runs) {
    if ((size <= room && count < RunFolder::max_runs) || run.worth > dearest) {
      return;
    }
    if (std::error_code error; !is_being_written(run.path) && remove(run.path, error)) {
      std::filesystem::remove(run.path.string() + "-journal", error);
      const std::scoped_lock lock(folder.removals->mutex);
      folder.removals->sentences.push_back(fmt::format(
          "removed {} ({} bytes), to stay within {}", printable(run.path.string()), run.size,
          size > room ? "--record-budget" : fmt::format("{} runs", RunFolder::max_runs)));
      size -= run.size;
      --count;
    }
  }
}

}  // namespace

std::filesystem::path RunFolder::file_for(std::string_view name, ZuluTime now) const {
  auto file = format_date(std::chrono::floor<std::chrono::seconds>(now));
  std::erase_if(file, [](char c) { return c == '-' || c == ':'; });
  return path / (file + '-' + as_part_of_file_name(name)).append(run_extension);
}

void RunFolder::make_room(const std::filesystem::path& own, std::uint64_t size) const {
  remove_runs(*this, own, budget - std::min(size, budget), Worth::failure);
}

void RunFolder::make_room_for_empty_run(const std::filesystem::path& own) const {
  remove_runs(*this, own, UINT64_MAX, Worth::empty);
}

std::vector<std::string> RunFolder::take_removals() const {
  const std::scoped_lock lock(removals->mutex);
  return std::exchange(removals->sentences, {});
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
