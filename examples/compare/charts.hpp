// Charts as SVG, drawn at a phone's width so that their text is legible on one. style.hpp colours them.
#pragma once

#include <string>
#include <vector>

#include "answers.hpp"
#include "markup.hpp"

namespace comparison {

/// The colour of what is not ours.
inline constexpr int grey = -1;

struct Bar {
  std::string label;
  std::string note;  ///< Its value in words.
  int colour = 0;
  double value = 0;  ///< With none, there is only the text.
  double least = value;
  double most = value;
  bool is_estimate = false;
  std::string tooltip{};  ///< By default, the label.
};

/// With a whisker over its runs' range.
Bar bar_of_times(std::string label, const std::vector<double>& step_ms, int colour);

struct BarGroup {
  std::string heading;
  std::vector<Bar> bars;
};

/// Horizontal bars from zero.
Markup bar_chart(const std::string& title, const std::vector<Bar>& bars);
/// Groups in two columns, each on its own scale, as a file that carries its own style.
Markup bar_chart_file(const std::string& title, const std::vector<BarGroup>& groups);

struct Line {
  std::string label;
  int colour;
  std::vector<Point> points;
  std::string style{};  ///< `dashed`, `wide` or nothing.
};

struct LineChart {
  std::string x_title;
  std::string y_title;
  bool is_logarithmic = false;  ///< On both axes. Its points are then marked, and are the ticks along x.
  std::vector<Line> lines{};
  std::vector<Point> crossings{};
};

Markup line_chart(const std::string& title, const LineChart& chart);

}  // namespace comparison
