// Convolutions and pools as plain loops over doubles, on images [N, C, H, W]. Each returns float64.
#pragma once

#include <cstdint>
#include <vector>

#include "hayate/core.hpp"

namespace hayate::test::plain {

/// Padding takes part in no product.
Tensor conv(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options);

struct ConvGradients {
  Tensor input;
  Tensor weight;
  Tensor bias;
};
ConvGradients conv_gradients(const Tensor& x, const Tensor& weight, const Tensor& gradient, const ConvOptions& options);

/// A pool's windows along one axis.
struct Window {
  std::vector<std::int64_t> inputs;
  std::int64_t padding = 0;  ///< How many more of its taps are in the padding.
};

struct Windows {
  std::vector<Window> rows;
  std::vector<Window> columns;
  bool counts_padding = false;
};

/// An axis has none if the kernel does not fit.
Windows windows(const Shape& images, Size2d kernel, const MaxPoolOptions& options);
Windows adaptive_windows(const Shape& images, Size2d size);

Tensor max_pool(const Tensor& x, const Windows& windows);
Tensor max_pool_gradient(const Tensor& x, const Tensor& gradient, const Windows& windows);
/// By how much each window's greatest element leads the next.
Tensor max_pool_lead(const Tensor& x, const Windows& windows);

Tensor avg_pool(const Tensor& x, const Windows& windows);
Tensor avg_pool_gradient(const Tensor& x, const Tensor& gradient, const Windows& windows);

}  // namespace hayate::test::plain
