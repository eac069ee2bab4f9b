#include "images/plain.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace hayate::test::plain {
namespace {

using Index = std::int64_t;
using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

Shape conv_shape(const Shape& x, const Shape& w, const ConvOptions& options) {
  const auto side = [&](int dim, Index Size2d::* axis) {
    return (x[dim] + 2 * options.padding.*axis - options.dilation.*axis * (w[dim] - 1) - 1) / options.stride.*axis + 1;
  };
  return {x[0], w[0], side(2, &Size2d::height), side(3, &Size2d::width)};
}

/// Calls `visit` with the places in the input, the weight and the output of each product.
template <class Visit>
void for_each_product(const Shape& x, const Shape& w, const ConvOptions& options, Visit visit) {
  const Shape y = conv_shape(x, w, options);
  const Index taps = w[2] * w[3];
  const Index inputs = x[2] * x[3];
  const Index outputs = y[2] * y[3];
  for (Index tap = 0; tap < taps; ++tap) {
    std::vector<std::pair<Index, Index>> pixels;
    for (Index out = 0; out < outputs; ++out) {
      const Index row =
          out / y[3] * options.stride.height + tap / w[3] * options.dilation.height - options.padding.height;
      const Index column =
          out % y[3] * options.stride.width + tap % w[3] * options.dilation.width - options.padding.width;
      if (row >= 0 && row < x[2] && column >= 0 && column < x[3]) pixels.emplace_back(row * x[3] + column, out);
    }
    for (Index plane = 0; plane < y[0] * y[1]; ++plane) {
      const Index k = plane % y[1];
      const Index first = plane / y[1] * x[1] + k / (y[1] / options.groups) * w[1];
      for (Index c = 0; c < w[1]; ++c) {
        for (const auto& [in, out] : pixels) {
          visit((first + c) * inputs + in, (k * w[1] + c) * taps + tap, plane * outputs + out);
        }
      }
    }
  }
}

std::vector<Window> slide(Index size, Index kernel, Index stride, Index padding, Index dilation, bool ceil_mode) {
  const Index extent = dilation * (kernel - 1) + 1;
  std::vector<Window> all;
  for (Index start = -padding;; start += stride) {
    const Index overhang = start + extent - (size + padding);
    if (overhang >= (ceil_mode ? stride : 1) || start >= size) return all;
    Window& window = all.emplace_back();
    for (Index at = start; at < std::min(start + extent, size + padding); at += dilation) {
      if (at >= 0 && at < size) {
        window.inputs.push_back(at);
      } else {
        ++window.padding;
      }
    }
  }
}

std::vector<Window> cover(Index size, Index count) {
  std::vector<Window> all(count);
  for (Index i = 0; i < count; ++i) {
    for (Index at = i * size / count; at * count < (i + 1) * size; ++at) all[i].inputs.push_back(at);
  }
  return all;
}

/// What `function` gives for the places of each window's elements, and the divisor of their average.
template <class Function>
Tensor map_windows(const Shape& x, const Windows& windows, Function function) {
  const auto count = [&](const Window& each) {
    return static_cast<double>(std::ssize(each.inputs) + (windows.counts_padding ? each.padding : 0));
  };
  Values results;
  std::vector<Index> places;
  for (Index plane = 0; plane < x[0] * x[1]; ++plane) {
    for (const Window& rows : windows.rows) {
      for (const Window& columns : windows.columns) {
        places.clear();
        for (const Index row : rows.inputs) {
          for (const Index column : columns.inputs) places.push_back((plane * x[2] + row) * x[3] + column);
        }
        results.push_back(function(places, count(rows) * count(columns)));
      }
    }
  }
  return tensor(std::move(results), {x[0], x[1], std::ssize(windows.rows), std::ssize(windows.columns)});
}

/// The first greatest or the last NaN, as in PyTorch, or -1 for an empty window.
Index greatest(const Values& values, const std::vector<Index>& places) {
  Index best = -1;
  for (const Index place : places) {
    if (best < 0 || values[place] > values[best] || std::isnan(values[place])) best = place;
  }
  return best;
}

}  // namespace

Tensor conv(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options) {
  const Shape shape = conv_shape(x.shape(), weight.shape(), options);
  const Values in = x.to_vector<double>();
  const Values w = weight.to_vector<double>();
  const Values b = bias.defined() ? bias.to_vector<double>() : Values(shape[1]);
  Values out(shape.numel());
  for (Index i = 0; i < std::ssize(out); ++i) out[i] = b[i / shape.product(2, 4) % shape[1]];
  for_each_product(x.shape(), weight.shape(), options, [&](Index i, Index j, Index k) { out[k] += in[i] * w[j]; });
  return tensor(std::move(out), shape);
}

ConvGradients conv_gradients(const Tensor& x, const Tensor& weight, const Tensor& gradient,
                             const ConvOptions& options) {
  const Shape shape = gradient.shape();
  const Values in = x.to_vector<double>();
  const Values w = weight.to_vector<double>();
  const Values g = gradient.to_vector<double>();
  Values of_input(in.size());
  Values of_weight(w.size());
  Values of_bias(shape[1]);
  for (Index i = 0; i < std::ssize(g); ++i) of_bias[i / shape.product(2, 4) % shape[1]] += g[i];
  for_each_product(x.shape(), weight.shape(), options, [&](Index i, Index j, Index k) {
    of_input[i] += g[k] * w[j];
    of_weight[j] += g[k] * in[i];
  });
  return {tensor(std::move(of_input), x.shape()), tensor(std::move(of_weight), weight.shape()),
          tensor(std::move(of_bias))};
}

Windows windows(const Shape& images, Size2d kernel, const MaxPoolOptions& options) {
  const Size2d stride = options.stride.value_or(kernel);
  const auto along = [&](int dim, Index Size2d::* axis) {
    return slide(images[dim], kernel.*axis, stride.*axis, options.padding.*axis, options.dilation.*axis,
                 options.ceil_mode);
  };
  return {along(2, &Size2d::height), along(3, &Size2d::width)};
}

Windows adaptive_windows(const Shape& images, Size2d size) {
  return {cover(images[2], size.height), cover(images[3], size.width)};
}

Tensor max_pool(const Tensor& x, const Windows& windows) {
  const Values values = x.to_vector<double>();
  return map_windows(x.shape(), windows, [&](const std::vector<Index>& places, double /*divisor*/) {
    return places.empty() ? -infinity : values[greatest(values, places)];
  });
}

Tensor max_pool_gradient(const Tensor& x, const Tensor& gradient, const Windows& windows) {
  const Values values = x.to_vector<double>();
  const Values g = gradient.to_vector<double>();
  Values sums(values.size());
  Index next = 0;
  map_windows(x.shape(), windows, [&](const std::vector<Index>& places, double /*divisor*/) {
    if (!places.empty()) sums[greatest(values, places)] += g[next];
    return g[next++];
  });
  return tensor(std::move(sums), x.shape());
}

Tensor max_pool_lead(const Tensor& x, const Windows& windows) {
  const Values values = x.to_vector<double>();
  return map_windows(x.shape(), windows, [&](const std::vector<Index>& places, double /*divisor*/) {
    const Index best = greatest(values, places);
    double lead = infinity;
    for (const Index place : places) {
      if (place != best) lead = std::min(lead, values[best] - values[place]);
    }
    return lead;
  });
}

Tensor avg_pool(const Tensor& x, const Windows& windows) {
  const Values values = x.to_vector<double>();
  return map_windows(x.shape(), windows, [&](const std::vector<Index>& places, double divisor) {
    double sum = 0;
    for (const Index place : places) sum += values[place];
    return sum / divisor;
  });
}

Tensor avg_pool_gradient(const Tensor& x, const Tensor& gradient, const Windows& windows) {
  const Values g = gradient.to_vector<double>();
  Values sums(x.numel());
  Index next = 0;
  map_windows(x.shape(), windows, [&](const std::vector<Index>& places, double divisor) {
    for (const Index place : places) sums[place] += g[next] / divisor;
    return g[next++];
  });
  return tensor(std::move(sums), x.shape());
}

}  // namespace hayate::test::plain
