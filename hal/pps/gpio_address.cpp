#include "orrery/pps/gpio_address.hpp"

#include <algorithm>
#include <cerrno>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view chip_prefix = "gpiochip";

struct FoundChip {
  std::string path;
  GpioChipInfo info;
};

struct FoundLine {
  std::string chip;
  unsigned offset;
  std::string holder;
};

std::vector<std::string> chip_paths(const GpioHost& host) {
  std::vector<std::string> paths;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(host.devices, absent)) {
    // Some boards keep a chip's former number as a link to it.
    if (entry.path().filename().string().starts_with(chip_prefix) && !entry.is_symlink(absent)) {
      paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string what_chips_there_are(const GpioHost& host) {
  const auto paths = chip_paths(host);
  return paths.empty() ? "this host has no GPIO chip; load its driver"
                       : fmt::format("this host has {}; gpiodetect shows their labels",
                                     fmt::join(paths, ", "));
}

Result<FoundChip> inspect_chip(const GpioHost& host, const std::string& path) {
  if (auto info = host.library->inspect(path)) {
    return FoundChip{path, std::move(*info)};
  }
  switch (errno) {
    case ENOENT:
      return failure(
          fmt::format("there is no {}; {}", printable(path), what_chips_there_are(host)));
    case EACCES:
    case EPERM:
      return failure(
          fmt::format("this user may not open {}; add the user to the group orrery-devices, to "
                      "which Orrery's udev rule gives the chips",
                      printable(path)));
    case ENOTTY:
    case ENODEV:
      return failure(
          fmt::format("{} is not a GPIO chip; {}", printable(path), what_chips_there_are(host)));
    case EINVAL:  // The kernel's answer to a request that it does not know.
      return failure(fmt::format(
          "the kernel does not offer {} to this libgpiod; version 1 needs CONFIG_GPIO_CDEV_V1, and "
          "version 2 Linux 5.10",
          printable(path)));
    default:
      return failure(fmt::format("cannot open {}: {}", printable(path), errno_text()));
  }
}

/// Nothing for a label, or for any chip.
std::optional<std::string> path_of_chip(const GpioHost& host, const std::string& chip) {
  const auto is_number = [](std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (is_number(chip)) {
    return host.devices / (std::string(chip_prefix) + chip);
  }
  if (chip.starts_with('/') ||
      (chip.starts_with(chip_prefix) && is_number(chip.substr(chip_prefix.size())))) {
    return host.devices / chip;
  }
  return std::nullopt;
}

/// The chips that an address can mean, and why some could not be looked at.
struct ChipSearch {
  std::vector<FoundChip> chips;
  std::string obstacle;
};

ChipSearch find_chips(const GpioHost& host, const std::string& name) {
  const auto named = path_of_chip(host, name);
  ChipSearch search;
  for (const auto& path : named ? std::vector{*named} : chip_paths(host)) {
    auto chip = inspect_chip(host, path);
    if (!chip) {
      search.obstacle = chip.error().message;
    } else if (named || name.empty() || chip->info.label == name) {
      search.chips.push_back(std::move(*chip));
    }
  }
  if (search.chips.empty() && search.obstacle.empty()) {
    search.obstacle = (name.empty() ? "" : "no chip has that label; ") + what_chips_there_are(host);
  }
  return search;
}

Result<FoundLine> find_line(const GpioHost& host, const GpioAddress& address) {
  const auto [chips, obstacle] = find_chips(host, address.chip);
  const auto* number = std::get_if<unsigned>(&address.line);
  const auto* name = std::get_if<std::string>(&address.line);
  Suggestion suggestion(name != nullptr ? *name : "");
  std::vector<FoundLine> found;
  for (const auto& [path, info] : chips) {
    for (unsigned offset = 0; offset < info.lines.size(); ++offset) {
      const auto& line = info.lines[offset];
      if (number != nullptr ? offset == *number : line.name == *name) {
        found.push_back({path, offset, line.holder});
      } else if (!line.name.empty()) {
        suggestion.consider(line.name);
      }
    }
  }
  if (found.size() == 1) {
    return found.front();
  }
  if (!found.empty()) {
    return failure(fmt::format("it could be line {} of {} or line {} of {}; give one of these",
                               found[0].offset, found[0].chip, found[1].offset, found[1].chip));
  }
  if (!obstacle.empty()) {
    return failure(obstacle);
  }
  if (number != nullptr) {
    return failure(fmt::format("the chip has only {} lines, numbered from 0",
                               chips.front().info.lines.size()));
  }
  return failure("no line has that name, as gpioinfo shows" + suggestion.hint());
}

Result<std::unique_ptr<GpioLine>> request_line(const GpioHost& host, const FoundLine& found,
                                               std::optional<Edge> edge) {
  const GpioRequest request{found.chip, found.offset, fmt::format("orrery[{}]", getpid()), edge};
  if (auto line = host.library->request(request)) {
    return line;
  }
  if (errno != EBUSY) {
    return failure(fmt::format("the chip refuses it: {}; choose a line that can {}", errno_text(),
                               edge ? "raise interrupts" : "be both an input and an output"));
  }
  return failure(fmt::format(
      "it is busy, held by {}; {}", found.holder.empty() ? "the kernel" : quoted(found.holder),
      edge && found.holder.starts_with("pps")
          ? "if that is the kernel's PPS driver, give its /dev/pps device as the input's device"
          : "stop that, or choose another line"));
}

}  // namespace

std::string GpioAddress::describe() const {
  const auto* name = std::get_if<std::string>(&line);
  return fmt::format("line {}{}",
                     name != nullptr ? quoted(*name) : std::to_string(std::get<unsigned>(line)),
                     chip.empty() ? "" : " of chip " + printable(chip));
}

Result<std::unique_ptr<GpioLine>> GpioAddress::claim(const GpioHost& host,
                                                     std::optional<Edge> edge) const {
  const auto blame_host = [this](const Error& error) {
    return Error{fmt::format("PPS cannot use {}: {}", describe(), error.message), Blame::host};
  };
  if (host.library == nullptr) {
    return failure(blame_host(
        {"this Orrery was built without libgpiod; install libgpiod-dev and build again"}));
  }
  return find_line(host, *this)
      .and_then([&](const FoundLine& found) { return request_line(host, found, edge); })
      .map_error(blame_host);
}

}  // namespace orrery
