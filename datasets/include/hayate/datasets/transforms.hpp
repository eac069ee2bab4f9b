// Augmentations, for Dataset::transformed(). They are ordinary ops on a batch [N, C, H, W], so they run on its device,
// within the step's plan.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "hayate/tensor.hpp"

namespace hayate::datasets {

struct Transform {
  /// How many random numbers it wants for each sample.
  int draws = 0;
  /// `uniform` is float32 [N, draws] in [0, 1), and depends only on the loader's seed, the epoch and the sample.
  std::function<Tensor(const Tensor& inputs, const Tensor& uniform)> apply;
};

/// Zeros on all four sides.
[[nodiscard]] Transform pad(Size2d padding);
[[nodiscard]] Transform center_crop(Size2d size);

struct RandomCropOptions {
  Size2d padding = 0;  ///< As by pad(), first.
};
[[nodiscard]] Transform random_crop(Size2d size, RandomCropOptions options = {});

[[nodiscard]] Transform random_horizontal_flip(double p = 0.5);

/// Adds a number within `max_delta` of zero to the whole image, without clamping.
[[nodiscard]] Transform random_brightness(double max_delta);

/// Scales each channel about its mean, by a factor from `lower` to `upper`, without clamping.
[[nodiscard]] Transform random_contrast(double lower, double upper);

/// Zeroes a rectangle whose centre is anywhere in the image, so that it may hang over the edge.
[[nodiscard]] Transform cutout(Size2d size);

struct StandardizeOptions {
  /// By default 1 / (255 * sqrt(C * H * W)): TensorFlow's, for pixels from 0 to 1.
  std::optional<double> least_std{};
};
/// Gives each image a mean of 0 and a standard deviation of 1.
[[nodiscard]] Transform standardize(StandardizeOptions options = {});

/// (x - mean) / std, with a number for each channel or one for all.
[[nodiscard]] Transform normalize(std::vector<double> mean, std::vector<double> std);

}  // namespace hayate::datasets
