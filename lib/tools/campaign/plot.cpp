#include "orrery/campaign/plot.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "orrery/campaign/html_case.hpp"
#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

// The frame inside the picture, in the picture's units.
constexpr double picture_width = 760;
constexpr double picture_height = 216;
constexpr double frame_left = 84;
constexpr double frame_right = 744;
constexpr double frame_top = 10;
constexpr double frame_bottom = 190;

/// Beyond this, the difference of two values could overflow.
constexpr double max_plotted = 1e300;

bool is_drawable(double value) {
  return std::abs(value) <= max_plotted;
}

std::string coordinate(double position) {
  return fmt::format("{:.1f}", position);
}

class Axis {
 public:
  Axis(double start, double end) : start_(start), end_(end) {}

  /// Whether that has made it longer.
  bool include(double value) {
    const bool is_beyond = is_drawable(value) && (value < low_ || value > high_);
    if (is_beyond) {
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
    }
    return is_beyond;
  }

  [[nodiscard]] bool is_empty() const { return low_ > high_; }

  /// Adds `share` of its range at each end, and gives a single value some range.
  void widen(double share) {
    const auto size = std::max(std::abs(low_), std::abs(high_));
    const bool is_flat = high_ - low_ <= std::max(size * 1e-13, 1 / max_plotted);
    const auto margin = !is_flat ? (high_ - low_) * share : size > 1 / max_plotted ? size / 10 : 1;
    low_ -= margin;
    high_ += margin;
  }

  [[nodiscard]] double position(double value) const {
    return start_ + (end_ - start_) * ((std::clamp(value, low_, high_) - low_) / (high_ - low_));
  }

  /// Up to `most` round values, each with a label that tells it from its neighbours.
  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks(int most) const {
    const auto rough = (high_ - low_) / most;
    const auto decade = std::pow(10, std::floor(std::log10(rough)));
    const auto step = decade * (rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
    const auto size = std::max(std::abs(low_), std::abs(high_));
    const auto digits = std::max(6, static_cast<int>(std::log10(size / step)) + 2);
    std::vector<std::pair<double, std::string>> marks;
    for (int index = 0; index <= most; ++index) {
      if (const auto value = (std::ceil(low_ / step) + index) * step + 0.0; value <= high_) {
        marks.emplace_back(position(value), fmt::format("{:.{}g}", value, digits));
      }
    }
    return marks;
  }

 private:
  double start_;
  double end_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

class Figure {
 public:
  explicit Figure(const Check& check)
      : check_(check),
        low_(plotted(check.low)),
        high_(plotted(check.high)),
        time_(plotted(check.time)),
        from_(check.from.empty() ? time_ : plotted(check.from)) {
    for (const auto& sample : check.samples) {
      if (sample.is_array() && sample.size() == 2 && is_drawable(plotted(sample[0]))) {
        const auto [time, value] = points_.emplace_back(plotted(sample[0]), plotted(sample[1]));
        x_.include(time);
        y_.include(value);
      }
    }
  }

  Markup draw() {
    if (y_.is_empty()) {
      return {};
    }
    x_.include(time_);
    x_.widen(0.02);
    // A recording may lack ticks that the check saw, the decisive one among them.
    bool is_trace_partial = false;
    for (const auto* seen : {&check_.actual, &check_.least, &check_.most}) {
      is_trace_partial = y_.include(plotted(*seen)) || is_trace_partial;
    }
    y_.include(low_);
    y_.include(high_);
    y_.widen(0.12);
    const auto title = check_.name + (check_.unit.empty() ? "" : ", in " + check_.unit);
    return Markup(R"(<figure><svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}{}{}</svg>)"
                  "<figcaption>{}, against simulation time in seconds.{}{}</figcaption></figure>",
                  coordinate(picture_width), coordinate(picture_height), title, limits(), grid(),
                  trace(), verdict_mark(), title,
                  has_limits() ? " The shaded band is what was expected." : "",
                  is_trace_partial ? " The check saw values that the recording lacks." : "");
  }

 private:
  [[nodiscard]] bool has_limits() const { return is_drawable(low_) || is_drawable(high_); }

  [[nodiscard]] Markup grid() const {
    Markup svg;
    for (const auto& [y, label] : y_.ticks(5)) {
      svg.add(R"(<path class="grid" d="M{} {}H{}"/><text class="y" x="{}" y="{}">{}</text>)",
              coordinate(frame_left), coordinate(y), coordinate(frame_right),
              coordinate(frame_left - 8), coordinate(y + 4), label);
    }
    for (const auto& [x, label] : x_.ticks(8)) {
      svg.add(R"(<path class="axis" d="M{} {}v5"/><text class="x" x="{}" y="{}">{}</text>)",
              coordinate(x), coordinate(frame_bottom), coordinate(x), coordinate(frame_bottom + 19),
              label);
    }
    return svg.add(R"(<path class="axis" d="M{} {}H{}"/>)", coordinate(frame_left),
                   coordinate(frame_bottom), coordinate(frame_right));
  }

  /// Over the time that the check watched; or, if that was an instant, over all.
  [[nodiscard]] Markup limits() const {
    if (!has_limits()) {
      return {};
    }
    const bool is_span = from_ < time_;
    const auto left = is_span ? x_.position(from_) : frame_left;
    const auto right = is_span ? x_.position(time_) : frame_right;
    const auto top = is_drawable(high_) ? y_.position(high_) : frame_top;
    const auto bottom = is_drawable(low_) ? y_.position(low_) : frame_bottom;
    Markup svg(R"(<path class="band" d="M{} {}H{}V{}H{}z"/>)", coordinate(left), coordinate(top),
               coordinate(right), coordinate(bottom), coordinate(left));
    for (const auto limit : {low_, high_}) {
      if (is_drawable(limit)) {
        svg.add(R"(<path class="limit" d="M{} {}H{}"/>)", coordinate(frame_left),
                coordinate(y_.position(limit)), coordinate(frame_right));
      }
    }
    return svg;
  }

  /// In steps, as a value holds until the next is written. It breaks where there is no number.
  [[nodiscard]] Markup trace() const {
    std::string path;
    bool is_down = false;
    for (const auto& [time, value] : points_) {
      const auto x = coordinate(x_.position(time));
      path += is_down ? 'H' + x : "";
      if (is_drawable(value)) {
        path += (is_down ? "V" : 'M' + x + ' ') + coordinate(y_.position(value));
      }
      is_down = is_drawable(value);
    }
    if (is_down) {
      path += 'H' + coordinate(x_.position(std::max(points_.back().first, time_)));
    }
    return Markup(R"(<path class="trace" d="{}"/>)", path);
  }

  [[nodiscard]] Markup verdict_mark() const {
    if (!is_drawable(time_)) {
      return {};
    }
    const auto x = coordinate(x_.position(time_));
    Markup svg(R"(<path class="moment" d="M{} {}V{}"/>)", x, coordinate(frame_top),
               coordinate(frame_bottom));
    // What has no place on the axis gets its label at the edge, and no point.
    const auto actual = plotted(check_.actual);
    const auto y = std::isnan(actual) ? frame_top : y_.position(actual);
    if (is_drawable(actual)) {
      svg.add(R"(<circle cx="{}" cy="{}" r="4"/>)", x, coordinate(y));
    }
    svg.add(R"(<text class="decisive" x="{}" y="{}">{}</text>)", coordinate(x_.position(time_) - 8),
            coordinate(y + 4),
            !check_.label.empty()       ? check_.label
            : check_.actual.is_number() ? brief_text(actual)
                                        : value_text(check_.actual));
    return svg;
  }

  const Check& check_;
  double low_;
  double high_;
  double time_;
  double from_;
  std::vector<std::pair<double, double>> points_;
  Axis x_{frame_left, frame_right};
  Axis y_{frame_bottom, frame_top};
};

}  // namespace

double plotted(const Json& value) {
  if (value.is_string()) {
    return parse_real(value.get<std::string>()).value_or(NAN);
  }
  if (value.is_boolean()) {
    return value.get<bool>() ? 1 : 0;
  }
  return value.is_number() ? value.get<double>() : NAN;
}

Markup plot(const Check& check) {
  return Figure(check).draw();
}

}  // namespace orrery::campaign
