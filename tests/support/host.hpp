// What a host program or its machine may impose on the library, for as long as a scope lasts.
#pragma once

#include <sys/resource.h>

#include <csignal>
#include <locale>
#include <string>

namespace hayate::test {

/// Streams write 4096.25 as `4.096,25`.
class [[nodiscard]] ScopedGermanLocale {
 public:
  ScopedGermanLocale() = default;
  ~ScopedGermanLocale() { std::locale::global(previous_); }
  ScopedGermanLocale(const ScopedGermanLocale&) = delete;
  ScopedGermanLocale& operator=(const ScopedGermanLocale&) = delete;

 private:
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale previous_ = std::locale::global({std::locale::classic(), new German});
};

/// A write that takes a file past `bytes` fails, as on a full disk, after calling `on_reaching`.
class [[nodiscard]] ScopedFileSizeLimit {
 public:
  explicit ScopedFileSizeLimit(rlim_t bytes, void (*on_reaching)(int) = SIG_IGN)
      : previous_handler_(std::signal(SIGXFSZ, on_reaching)) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit tight{.rlim_cur = bytes, .rlim_max = previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
  }
  ~ScopedFileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, previous_handler_);
  }
  ScopedFileSizeLimit(const ScopedFileSizeLimit&) = delete;
  ScopedFileSizeLimit& operator=(const ScopedFileSizeLimit&) = delete;

 private:
  void (*previous_handler_)(int);
  rlimit previous_{};
};

}  // namespace hayate::test
