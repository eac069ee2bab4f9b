// The options of a pool, drawn at random.
#pragma once

#include <ostream>

#include "images/plain.hpp"
#include "ops/trial.hpp"

namespace hayate::test {

inline std::ostream& operator<<(std::ostream& out, Size2d size) { return out << size.height << 'x' << size.width; }

struct Pooling {
  /// One that fits `images`.
  static Pooling pick(Trial& trial, const Shape& images, bool may_dilate) {
    const auto sizes = [&](std::int64_t most) { return Size2d{trial.integer(1, most), trial.integer(1, most)}; };
    while (true) {
      Pooling pool{.kernel = trial.integer(2, 3), .options = {.stride = 2, .ceil_mode = trial.chance(0.5)}};
      if (trial.chance(0.5)) {
        pool.kernel = sizes(5);
        pool.options.stride = sizes(4);
        pool.options.padding = {trial.integer(0, pool.kernel.height / 2), trial.integer(0, pool.kernel.width / 2)};
        if (may_dilate && trial.chance(0.3)) pool.options.dilation = sizes(3);
      }
      pool.windows = plain::windows(images, pool.kernel, pool.options);
      if (!pool.windows.rows.empty() && !pool.windows.columns.empty()) return pool;
    }
  }

  [[nodiscard]] Tensor maximum(const Tensor& x) const { return max_pool2d(x, kernel, options); }
  [[nodiscard]] Tensor average(const Tensor& x) const {
    return avg_pool2d(x, kernel, {options.stride, options.padding, options.ceil_mode, windows.counts_padding});
  }

  friend std::ostream& operator<<(std::ostream& out, const Pooling& pool) {
    return out << "pool " << pool.kernel << ", stride " << *pool.options.stride << ", padding " << pool.options.padding
               << ", dilation " << pool.options.dilation << (pool.options.ceil_mode ? ", ceil" : "");
  }

  Size2d kernel;
  MaxPoolOptions options;
  plain::Windows windows{};
};

}  // namespace hayate::test
