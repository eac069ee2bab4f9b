#include "progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <string_view>

namespace hayate::nn {
namespace {

constexpr std::chrono::milliseconds draw_interval{100};
constexpr std::string_view clear_to_end_of_line = "\x1b[K";

// A terminal that does not know its size, such as a serial line, has the traditional 80.
int terminal_columns() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_col == 0 ? 80 : size.ws_col;
}

// As in `epoch  3/20`, at one width for the whole run.
std::string epoch_label(std::int64_t epoch, std::int64_t epochs) {
  return fmt::format("epoch {:{}}/{}", epoch, fmt::formatted_size("{}", epochs), epochs);
}

std::string minutes_and_seconds(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(seconds), 1e12));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string describe(const Metrics& metrics, std::string_view prefix) {
  std::string text = fmt::format("  {}loss {:.4f}", prefix, metrics.loss);
  if (!std::isnan(metrics.accuracy)) text += fmt::format("  {}acc {:.2f}%", prefix, 100 * metrics.accuracy);
  return text;
}

// Where a run stands.
struct Position {
  std::int64_t epoch;
  std::int64_t steps;  // Of the whole run.
  double loss;         // The mean over this epoch so far.
  double seconds;      // Since the run began.
};

// No longer than `columns`. The narrower that is, the fewer its parts.
std::string progress_line(const RunLength& length, const Position& position, int columns) {
  constexpr int narrowest_bar = 10;
  constexpr int widest_bar = 30;

  const std::int64_t steps_before = (position.epoch - 1) * length.steps_per_epoch;
  const double done = static_cast<double>(position.steps - steps_before) /
                      static_cast<double>(std::min(length.steps_per_epoch, length.steps - steps_before));
  const double rate = static_cast<double>(position.steps) / position.seconds;

  const std::string label = epoch_label(position.epoch, length.epochs);
  std::string figures = fmt::format(" {:3}%", static_cast<int>(100 * done));
  const auto room = [&] { return columns - static_cast<int>(label.size() + figures.size()); };
  for (const std::string& part : {
           fmt::format("  loss {:.4f}", position.loss),
           fmt::format("  {} left", minutes_and_seconds(static_cast<double>(length.steps - position.steps) / rate)),
           fmt::format("  {:.{}f} steps/s", rate, rate < 100 ? 1 : 0),
       }) {
    if (static_cast<int>(part.size()) > room()) break;
    figures += part;
  }

  std::string bar;
  if (const int width = std::min(room() - 3, widest_bar); width >= narrowest_bar) {
    bar = fmt::format(" [{:{}}]", std::string(static_cast<std::size_t>(done * width), '='), width);
  }
  return (label + bar + figures).substr(0, std::max(columns, 0));
}

}  // namespace

Progress::Progress(Verbosity verbosity, const RunLength& length)
    : length_(length),
      has_lines_(verbosity != Verbosity::silent),
      has_bar_(verbosity == Verbosity::progress && isatty(STDOUT_FILENO) == 1) {}

Progress::~Progress() { erase_bar(); }

void Progress::draw_bar(std::int64_t epoch, std::int64_t steps, double loss) {
  const Clock::time_point now = Clock::now();
  const Position position{epoch, steps, loss, std::chrono::duration<double>(now - start_).count()};
  // The last column stays empty, since a line that reaches it may wrap.
  std::cout << '\r' << progress_line(length_, position, terminal_columns() - 1) << clear_to_end_of_line << std::flush;
  bar_is_shown_ = true;
  next_draw_ = now + draw_interval;
}

void Progress::print(const EpochResult& result) {
  if (!has_lines_) return;
  erase_bar();
  const std::chrono::duration<double> elapsed = Clock::now() - start_;
  std::cout << fmt::format("{}{}{}  {:.2f} s\n", epoch_label(result.epoch, length_.epochs), describe(result.train, ""),
                           result.validation ? describe(*result.validation, "val ") : "", elapsed.count())
            << std::flush;
}

void Progress::erase_bar() {
  if (bar_is_shown_) std::cout << '\r' << clear_to_end_of_line << std::flush;
  bar_is_shown_ = false;
}

}  // namespace hayate::nn
