#include "charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "style.hpp"

namespace comparison {
namespace {

constexpr double width = 360;
constexpr double bar_pitch = 36;

std::string class_of(int colour) { return colour == grey ? "grey" : fmt::format("c{}", colour % colours); }

Markup svg(const std::string& title, double across, double height, const Markup& content) {
  return Markup(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)",
                across, height, title, content);
}

// Cut between characters, since SVG does not wrap text.
std::string shortened(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  while (most > 0 && (text[most] & 0xC0) == 0x80) --most;
  return text.substr(0, most) + "…";
}

Markup bars_of(const std::vector<Bar>& bars) {
  double largest = std::numeric_limits<double>::min();
  for (const Bar& bar : bars) largest = std::max(largest, bar.most);
  const auto x = [&](double value) { return width * std::clamp(value / largest, 0.0, 1.0); };
  Markup all;
  for (double top = 0; const Bar& bar : bars) {
    // As many as fit in a wide font. A long label has few narrow characters, such as spaces.
    constexpr std::size_t characters = 54;
    constexpr std::size_t longest_label = 44;
    const std::string note = shortened(bar.note, 36);
    Markup row(R"(<title>{}: {}</title><text y="13">{}</text><text x="{}" y="13" class="end soft">{}</text>)",
               bar.tooltip.empty() ? bar.label : bar.tooltip, bar.note,
               shortened(bar.label, std::min(characters - note.size(), longest_label)), width, note);
    if (bar.value > 0) {
      row += Markup(R"(<rect y="18" width="{:.1f}" height="11" rx="2" class="{}{}"/>)", std::max(x(bar.value), 2.0),
                    class_of(bar.colour), bar.is_estimate ? " estimate" : "");
    }
    if (x(bar.most) - x(bar.least) > 2) {
      row +=
          Markup(R"(<path d="M{0:.1f} 20v7m0-3.5H{1:.1f}m0-3.5v7" class="whisker"/>)", x(bar.least), x(bar.most) - 0.5);
    }
    all += Markup(R"x(<g transform="translate(0 {})">{}</g>)x", top, row);
    top += bar_pitch;
  }
  return all;
}

class Axis {
 public:
  Axis(bool is_logarithmic, double from, double to) : is_logarithmic_(is_logarithmic), from_(from), to_(to) {}

  void include(double value) {
    least_ = std::min(least_, scaled(value));
    most_ = std::max(most_, scaled(value));
  }
  [[nodiscard]] double place(double value) const { return from_ + (to_ - from_) * (scaled(value) - least_) / span(); }

  /// Round numbers within the range.
  [[nodiscard]] std::vector<double> ticks() const {
    constexpr int most_tried = 64;
    std::vector<double> all;
    const double power = std::pow(10, std::floor(is_logarithmic_ ? least_ : std::log10(span() / 3)));
    const double step = power * (span() > 14 * power ? 5 : span() > 6 * power ? 2 : 1);
    for (int i = 0; i < most_tried; ++i) {
      const double decade = power * std::pow(10, std::floor(i / 3.0));
      const double tick =
          is_logarithmic_ ? decade * std::array{1, 2, 5}[i % 3] : step * (std::floor(least_ / step) + i);
      const bool is_crowded = is_logarithmic_ && span() > 2.5 && i % 3 > 0;
      if (!is_crowded && scaled(tick) >= least_ && scaled(tick) <= most_) all.push_back(tick);
    }
    return all;
  }

 private:
  [[nodiscard]] double scaled(double value) const { return is_logarithmic_ ? std::log10(value) : value; }
  [[nodiscard]] double span() const { return most_ > least_ ? most_ - least_ : 1; }

  bool is_logarithmic_;
  double from_, to_;
  double least_ = std::numeric_limits<double>::max();
  double most_ = std::numeric_limits<double>::lowest();
};

class Plot {
 public:
  static constexpr double left = 40, right = width - 16, top = 24, bottom = 190, height = 228;

  explicit Plot(const LineChart& chart)
      : chart_(chart), x_(chart.is_logarithmic, left + 6, right), y_(chart.is_logarithmic, bottom, top) {
    for (const Line& line : chart.lines) {
      for (const auto [x, y] : line.points) {
        sizes_.insert(x);
        x_.include(x);
        y_.include(chart.is_logarithmic ? y / 1.5 : 0);
        y_.include(y * (chart.is_logarithmic ? 1.5 : 1.05));
      }
    }
  }

  [[nodiscard]] Markup axes() const {
    Markup all(R"(<text y="12" class="soft">{}</text><text x="{}" y="{}" class="middle soft">{}</text>)",
               chart_.y_title, (left + right) / 2, height - 4, chart_.x_title);
    for (const double tick : y_.ticks()) {
      all += Markup(
          R"(<path d="M{0} {1:.1f}H{2}" class="grid"/><text x="{3}" y="{1:.1f}" dy="4" class="end soft">{4:g}</text>)",
          left, y_.place(tick), width, left - 5, tick);
    }
    double last = 0;
    for (const double tick : chart_.is_logarithmic ? std::vector(sizes_.begin(), sizes_.end()) : x_.ticks()) {
      if (x_.place(tick) - last < 32) continue;
      last = x_.place(tick);
      all += Markup(R"(<text x="{:.1f}" y="{}" class="middle soft">{:g}</text>)", last, bottom + 17, tick);
    }
    return all;
  }

  [[nodiscard]] Markup draw(const Line& line) const {
    std::string path;
    Markup dots;
    for (const auto [x, y] : line.points) {
      path += fmt::format("{:.1f},{:.1f} ", x_.place(x), y_.place(y));
      if (!chart_.is_logarithmic || line.colour == grey) continue;
      dots += Markup(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" class="{}"><title>{:g}: {}</title></circle>)",
                     x_.place(x), y_.place(y), class_of(line.colour), x, figure(y));
    }
    return Markup(R"(<polyline points="{}" class="line {} {}"/>{})", path, class_of(line.colour), line.style, dots);
  }

  [[nodiscard]] Markup mark(Point crossing) const {
    const double x = x_.place(crossing.x);
    const bool is_on_left = x < (left + right) / 2;
    return Markup(R"(<path d="M{0:.1f} {1}V{2}" class="whisker dashed"/><circle cx="{0:.1f}" cy="{3:.1f}" r="6" )"
                  R"(class="whisker"/><text x="{0:.1f}" y="{1}" dx="{4}" dy="10" class="{5}">GPU overtakes</text>)",
                  x, top, bottom, y_.place(crossing.y), is_on_left ? 5 : -5, is_on_left ? "start" : "end");
  }

 private:
  const LineChart& chart_;
  Axis x_, y_;
  std::set<double> sizes_;
};

}  // namespace

Bar bar_of_times(std::string label, const std::vector<double>& step_ms, int colour) {
  const auto [least, most] = std::ranges::minmax(step_ms);
  return {std::move(label), with_spread(step_ms), colour, median(step_ms), least, most};
}

Markup bar_chart(const std::string& title, const std::vector<Bar>& bars) {
  return svg(title, width, bar_pitch * static_cast<double>(bars.size()) - 4, bars_of(bars));
}

Markup bar_chart_file(const std::string& title, const std::vector<BarGroup>& groups) {
  constexpr double margin = 20;
  constexpr double heading = 26;
  std::size_t most_bars = 0;
  for (const BarGroup& group : groups) most_bars = std::max(most_bars, group.bars.size());
  const double pitch = heading + bar_pitch * static_cast<double>(most_bars) + margin;
  Markup all(R"(<style>{}</style><rect width="100%" height="100%" class="paper"/>)", Markup(chart_style));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::size_t row = i / 2;
    all += Markup(R"x(<g transform="translate({} {})"><text y="-12" class="heading">{}</text>{}</g>)x",
                  margin + static_cast<double>(i % 2) * (width + 2 * margin),
                  margin + heading + static_cast<double>(row) * pitch, shortened(groups[i].heading, 46),
                  bars_of(groups[i].bars));
  }
  const std::size_t rows = (groups.size() + 1) / 2;
  return svg(title, 2 * width + 4 * margin, margin + static_cast<double>(rows) * pitch, all);
}

Markup line_chart(const std::string& title, const LineChart& chart) {
  const Plot plot(chart);
  Markup all = plot.axes();
  double height = Plot::height;
  for (const Line& line : chart.lines) {
    all += plot.draw(line);
    height += 18;
    all += Markup(R"(<path d="M0 {}h24" class="line {} {}"/><text x="30" y="{}">{}</text>)", height - 4,
                  class_of(line.colour), line.style, height, shortened(line.label, 50));
  }
  for (const Point crossing : chart.crossings) all += plot.mark(crossing);
  return svg(title, width, height + 4, all);
}

}  // namespace comparison
