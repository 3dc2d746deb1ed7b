#include "orrery/config/node.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/config/lookalike.hpp"
#include "orrery/config/tree.hpp"
#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using config::Kind;

std::string describe_range(std::int64_t least, std::int64_t most) {
  if (most == std::numeric_limits<std::int64_t>::max()) {
    return fmt::format("at least {}", least);
  }
  if (least == std::numeric_limits<std::int64_t>::min()) {
    return fmt::format("at most {}", most);
  }
  return fmt::format("from {} to {}", least, most);
}

}  // namespace

Node::Node(const config::Element& element, Mistakes& mistakes, std::string path, Presence presence)
    : element_(&element), mistakes_(&mistakes), path_(std::move(path)), presence_(presence) {}

Node::operator bool() const {
  return presence_ == Presence::written;
}

bool Node::is_scalar() const {
  return *this && element_->kind == Kind::scalar;
}

bool Node::is_list() const {
  return *this && element_->kind == Kind::list;
}

bool Node::is_mapping() const {
  return *this && element_->kind == Kind::mapping;
}

bool Node::is_null() const {
  return *this && !element_->has_value();
}

Place Node::place() const {
  return element_->place();
}

const std::string& Node::path() const {
  return path_;
}

void Node::reject_unless_mistaken(std::string_view message) const {
  if (mistakes_->empty()) {
    reject(message);
  }
}

void Node::reject(std::string_view message) const {
  const auto hint = is_scalar() ? config::lookalike_hint(element_->text()) : "";
  mistakes_->add(place(), fmt::format("{}{}{}{}", path_, path_.empty() ? "" : ": ", message, hint));
}

std::optional<std::string> Node::text() const {
  const auto written = scalar("text");
  return written ? std::optional<std::string>(*written) : std::nullopt;
}

std::optional<bool> Node::boolean() const {
  const auto written = scalar("true or false");
  return written ? accept(parse_boolean(*written)) : std::nullopt;
}

std::optional<double> Node::real() const {
  const auto written = scalar("a number");
  return written ? accept(parse_real(*written)) : std::nullopt;
}

std::optional<std::int64_t> Node::integer(std::int64_t least, std::int64_t most) const {
  const auto written = scalar("a whole number");
  const auto number = written ? accept(parse_integer(*written)) : std::nullopt;
  if (number && (*number < least || *number > most)) {
    reject(fmt::format("must be {}, not {}", describe_range(least, most), *number));
    return std::nullopt;
  }
  return number;
}

std::optional<Duration> Node::time() const {
  const auto written = scalar("a time");
  return written ? accept(parse_duration(*written)) : std::nullopt;
}

std::optional<Duration> Node::positive_time() const {
  const auto duration = time();
  if (duration && *duration <= Duration::zero()) {
    reject("must be a positive time, not " + quoted(element_->text()));
    return std::nullopt;
  }
  return duration;
}

std::optional<ZuluTime> Node::date() const {
  const auto written = scalar("a date");
  return written ? accept(parse_date(*written)) : std::nullopt;
}

std::optional<std::filesystem::path> Node::file() const {
  const auto written = scalar("a path");
  if (!written) {
    return std::nullopt;
  }
  if (written->empty() || written->find('\0') != std::string_view::npos) {
    reject(quoted(*written) + " is not a path");
    return std::nullopt;
  }
  // Not normalised: "link/.." need not be the folder that holds the link.
  return element_->source->folder / *written;
}

std::optional<std::filesystem::path> Node::ingredient() const {
  auto path = file();
  if (path) {
    element_->source->ingredients[path_] = *path;
  }
  return path;
}

std::optional<std::size_t> Node::choice(std::span<const std::string_view> names) const {
  const auto written = scalar("a name");
  if (!written) {
    return std::nullopt;
  }
  if (const auto found = std::ranges::find(names, *written); found != names.end()) {
    return found - names.begin();
  }
  reject(fmt::format("{} is not one of {}{}", quoted(*written), fmt::join(names, ", "),
                     did_you_mean(*written, names)));
  return std::nullopt;
}

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  if (is_list()) {
    nodes.reserve(element_->size);
    for (const auto& item : element_->children()) {
      nodes.push_back({item, *mistakes_, fmt::format("{}[{}]", path_, nodes.size())});
    }
  } else if (*this && !is_null()) {
    reject_as_not("a list");
  }
  return nodes;
}

std::vector<Node> Node::one_or_more() const {
  return is_scalar() ? std::vector{*this} : items();
}

std::optional<std::string_view> Node::scalar(std::string_view expected) const {
  if (is_scalar()) {
    return element_->text();
  }
  if (*this) {
    reject_as_not(expected);
  }
  return std::nullopt;
}

void Node::reject_as_not(std::string_view expected) const {
  switch (element_->kind) {
    case Kind::blank:
      return reject(fmt::format("has no value; expected {}", expected));
    case Kind::null:
      return reject(fmt::format(
          "has no value; expected {}; to mean null or ~ as text, put it in quotes", expected));
    case Kind::list:
      return reject(fmt::format("expected {}, not a list", expected));
    case Kind::mapping:
      return reject(fmt::format("expected {}, not a mapping", expected));
    case Kind::scalar:
      auto message = fmt::format("expected {}, not {}", expected, quoted(element_->text()));
      if (config::lacks_space_after_colon(element_->text())) {
        message += fmt::format("; {}", config::space_hint);
      }
      return reject(message);
  }
}

}  // namespace orrery
