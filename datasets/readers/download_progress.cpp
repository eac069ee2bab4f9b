#include "readers/download_progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace hayate::datasets {
namespace {

std::string size_text(std::int64_t bytes) {
  const double kilobytes = static_cast<double>(bytes) / 1e3;
  return kilobytes < 1e3 ? fmt::format("{:.1f} kB", kilobytes) : fmt::format("{:.1f} MB", kilobytes / 1e3);
}

std::string bar(std::int64_t received, std::int64_t total) {
  constexpr std::int64_t width = 30;
  const auto filled = static_cast<std::size_t>(std::min(received, total) * width / total);
  return fmt::format("[{:<{}}] ", std::string(filled, '='), width);
}

// fmt::print() would throw if stderr were closed, which is no reason to give up a download.
void write(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

DownloadProgress::DownloadProgress(std::string_view url) : on_terminal_(isatty(STDERR_FILENO) != 0) {
  write(fmt::format("Downloading {}\n", url));
}

void DownloadProgress::update(std::int64_t received, std::int64_t total) {
  using namespace std::chrono_literals;
  received_ = received;
  const Clock::time_point now = Clock::now();
  if (now - printed_ < (on_terminal_ ? 100ms : 5s)) return;
  printed_ = now;
  std::string status = size_text(received);
  if (total > 0) status = fmt::format("{}{} of {}", on_terminal_ ? bar(received, total) : "", status, size_text(total));
  print(status, /*is_last=*/false);
}

void DownloadProgress::succeed() const {
  const std::chrono::duration<double> elapsed = Clock::now() - started_;
  print(fmt::format("{} in {:.1f} s", size_text(received_), elapsed.count()), /*is_last=*/true);
}

void DownloadProgress::fail(std::string_view cause) const { print(fmt::format("failed: {}", cause), /*is_last=*/true); }

void DownloadProgress::print(std::string_view status, bool is_last) const {
  constexpr std::string_view erase_line = "\r\x1b[K";
  write(fmt::format("{}  {}{}", on_terminal_ ? erase_line : "", status, is_last || !on_terminal_ ? "\n" : ""));
}

}  // namespace hayate::datasets
