#include "hayate/datasets/transforms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "hayate/core.hpp"

namespace hayate::datasets {
namespace {

template <class Apply>
Transform of_images(std::string_view name, int draws, Apply apply) {
  return {draws, [name, apply = std::move(apply)](const Tensor& images, const Tensor& uniform) {
            if (images.dim() != 4) {
              throw Error(name, "expected a batch of images [N, C, H, W], got shape " + to_string(images.shape()));
            }
            return apply(images, uniform);
          }};
}

// Those that change values. Integers would wrap round or be promoted unasked.
template <class Apply>
Transform of_real_images(std::string_view name, int draws, Apply apply) {
  return of_images(name, draws, [name, apply = std::move(apply)](const Tensor& images, const Tensor& uniform) {
    if (!is_floating(images.dtype())) {
      throw Error(name, fmt::format("expected floating images, got {}", to_string(images.dtype())));
    }
    return apply(images, uniform);
  });
}

void check_size(std::string_view name, std::string_view what, Size2d size, std::int64_t least) {
  if (std::min(size.height, size.width) < least || std::max(size.height, size.width) > max_elements) {
    throw Error(name, fmt::format("expected a {} from {} to {}, got {} x {}", what, least, max_elements, size.height,
                                  size.width));
  }
}

// How many places a window has beyond its first.
Size2d room_for(std::string_view name, Size2d size, const Tensor& images, Size2d padding = 0) {
  const Size2d padded{images.size(2) + 2 * padding.height, images.size(3) + 2 * padding.width};
  if (size.height > padded.height || size.width > padded.width) {
    throw Error(name, fmt::format("cannot take {} x {} from images of {} x {}", size.height, size.width, padded.height,
                                  padded.width));
  }
  return {padded.height - size.height, padded.width - size.width};
}

Tensor crop_all_alike(const Tensor& images, std::int64_t top, std::int64_t left, Size2d size,
                      const Tensor& mirrored = {}) {
  const TensorOptions there{.device = images.device()};
  return crop(images, full({}, top, there), full({}, left, there), size, mirrored);
}

// From `first`, one of `count`, as int64 [N, 1].
Tensor whole_number(const Tensor& uniform, int draw, std::int64_t first, std::int64_t count) {
  return (uniform.slice(1, draw, draw + 1).to(float64) * count).to(int64) + first;
}

Tensor for_each_image(const Tensor& column) { return column.reshape({column.size(0), 1, 1, 1}); }

// Numbers as [C, 1, 1], made from the plan's own scalars, so that nothing is sent to the device.
Tensor for_each_channel(const std::vector<double>& numbers, const Tensor& images) {
  const TensorOptions like{images.dtype(), images.device()};
  if (numbers.size() == 1) return full({}, numbers[0], like);
  if (std::ssize(numbers) != images.size(1)) {
    throw Error("normalize", fmt::format("got {} numbers for images of {} channels", numbers.size(), images.size(1)));
  }
  const Tensor channel = arange(images.size(1), {.device = images.device()});
  Tensor values = full({}, numbers[0], like);
  for (std::size_t i = 1; i < numbers.size(); ++i) values = where(channel == i, numbers[i], values);
  return values.reshape({images.size(1), 1, 1});
}

}  // namespace

Transform pad(Size2d padding) {
  check_size("pad", "padding", padding, 0);
  return of_images("pad", 0, [=](const Tensor& images, const Tensor& /*uniform*/) {
    return crop_all_alike(images, -padding.height, -padding.width,
                          {images.size(2) + 2 * padding.height, images.size(3) + 2 * padding.width});
  });
}

Transform center_crop(Size2d size) {
  check_size("center_crop", "size", size, 1);
  return of_images("center_crop", 0, [=](const Tensor& images, const Tensor& /*uniform*/) {
    const Size2d room = room_for("center_crop", size, images);
    const auto half = [](std::int64_t count) { return std::llrint(static_cast<double>(count) / 2); };  // as torchvision
    return crop_all_alike(images, half(room.height), half(room.width), size);
  });
}

Transform random_crop(Size2d size, RandomCropOptions options) {
  check_size("random_crop", "size", size, 1);
  check_size("random_crop", "padding", options.padding, 0);
  return of_images("random_crop", 2, [size, padding = options.padding](const Tensor& images, const Tensor& uniform) {
    const Size2d room = room_for("random_crop", size, images, padding);
    const Tensor top = whole_number(uniform, 0, -padding.height, room.height + 1);
    return crop(images, top, whole_number(uniform, 1, -padding.width, room.width + 1), size);
  });
}

Transform random_horizontal_flip(double p) {
  constexpr std::string_view name = "random_horizontal_flip";
  if (!(p >= 0 && p <= 1)) throw Error(name, fmt::format("expected a probability from 0 to 1, got {}", p));
  return of_images(name, 1, [p](const Tensor& images, const Tensor& uniform) {
    return crop_all_alike(images, 0, 0, {images.size(2), images.size(3)}, uniform < p);
  });
}

Transform random_brightness(double max_delta) {
  if (!std::isfinite(max_delta) || max_delta < 0) {
    throw Error("random_brightness", fmt::format("expected a finite max_delta of 0 or more, got {}", max_delta));
  }
  return of_real_images("random_brightness", 1, [=](const Tensor& images, const Tensor& uniform) {
    return images + for_each_image(uniform * (2 * max_delta) - max_delta);
  });
}

Transform random_contrast(double lower, double upper) {
  if (!(lower >= 0 && lower <= upper && std::isfinite(upper))) {
    throw Error("random_contrast", fmt::format("expected finite 0 <= lower <= upper, got {} and {}", lower, upper));
  }
  return of_real_images("random_contrast", 1, [=](const Tensor& images, const Tensor& uniform) {
    const Tensor factor = for_each_image(uniform * (upper - lower) + lower);
    const Tensor mean = images.mean({2, 3}, true);
    return (images - mean) * factor + mean;
  });
}

Transform cutout(Size2d size) {
  check_size("cutout", "size", size, 1);
  return of_images("cutout", 2, [=](const Tensor& images, const Tensor& uniform) {
    // [N, pixels along `dim`]
    const auto is_within = [&](int dim, std::int64_t length) {
      const Tensor first = whole_number(uniform, dim - 2, -(length / 2), images.size(dim));
      const Tensor offset = arange(images.size(dim), {.device = images.device()}) - first;
      return logical_and(offset >= 0, offset < length);
    };
    const Tensor rows = is_within(2, size.height).reshape({images.size(0), 1, images.size(2), 1});
    const Tensor columns = is_within(3, size.width).reshape({images.size(0), 1, 1, images.size(3)});
    return where(logical_and(rows, columns), 0, images);
  });
}

Transform standardize(StandardizeOptions options) {
  if (options.least_std && !(std::isfinite(*options.least_std) && *options.least_std > 0)) {
    throw Error("standardize", fmt::format("expected a finite least_std above 0, got {}", *options.least_std));
  }
  return of_real_images("standardize", 0, [=](const Tensor& images, const Tensor& /*uniform*/) {
    const double least = options.least_std.value_or(1 / (255 * std::sqrt(images.shape().product(1, 4))));
    const Tensor centred = images - images.mean({1, 2, 3}, true);
    return centred / maximum(centred.square().mean({1, 2, 3}, true).sqrt(), least);
  });
}

Transform normalize(std::vector<double> mean, std::vector<double> std) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (mean.empty() || std.empty() || !std::ranges::all_of(mean, is_finite) || !std::ranges::all_of(std, is_finite) ||
      std::ranges::min(std) <= 0) {
    throw Error("normalize", fmt::format("expected finite means and positive deviations, got {} and {}", mean, std));
  }
  return of_real_images(
      "normalize", 0, [mean = std::move(mean), std = std::move(std)](const Tensor& images, const Tensor& /*uniform*/) {
        const Tensor centre = for_each_channel(mean, images);
        const Tensor spread = for_each_channel(std, images);
        return (images - centre) / spread;
      });
}

}  // namespace hayate::datasets
