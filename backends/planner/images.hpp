// The geometry of convolutions and pools. All of it is constexpr, so that a GPU's kernels can call it too.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hayate/backend/window.hpp"
#include "planner/kernel.hpp"
#include "planner/numbers.hpp"

namespace hayate::planner {

using backend::Averaging;

struct Span {
  [[nodiscard]] constexpr int size() const { return end - begin; }

  int begin;
  int end;
};

/// A window's way along rows or along columns, from `inputs` pixels to `outputs`.
struct Slide : backend::WindowAxis {
  /// The input under an output's tap, which may be in the padding.
  [[nodiscard]] constexpr int input_at(int output, int tap) const { return output * stride - padding + tap * dilation; }

  /// The inputs of a window, in steps of the dilation, without the padding.
  [[nodiscard]] constexpr Span inputs_of(int output) const {
    if (averaging == Averaging::adaptive) return scaled(output, inputs, outputs);
    const int first = input_at(output, 0);
    const int skipped = first >= 0 ? 0 : dilation == 1 ? -first : (dilation - 1 - first) / dilation * dilation;
    return {first + skipped, std::min(first + extent(), inputs)};
  }

  /// The windows whose extent holds an input.
  [[nodiscard]] constexpr Span outputs_over(int input) const {
    if (averaging == Averaging::adaptive) return scaled(input, outputs, inputs);
    const int padded = input + padding;
    return {padded < extent() ? 0 : (padded - extent()) / stride + 1, std::min(padded / stride + 1, outputs)};
  }

  /// This axis's factor in what an average is divided by.
  [[nodiscard]] constexpr int divisor(int output) const {
    if (averaging != Averaging::with_padding) return inputs_of(output).size();
    return std::min(kernel, inputs + padding - input_at(output, 0));
  }

  int inputs;
  int outputs;
  Averaging averaging;

 private:
  static constexpr Span scaled(Index place, Index to, Index from) {
    return {static_cast<int>(place * to / from), static_cast<int>(divide_up((place + 1) * to, from))};
  }
};

/// A convolution or pool, always described in the forward direction.
struct Sliding {
  [[nodiscard]] constexpr int taps() const { return rows.kernel * columns.kernel; }
  [[nodiscard]] constexpr int input_pixels() const { return rows.inputs * columns.inputs; }
  [[nodiscard]] constexpr int output_pixels() const { return rows.outputs * columns.outputs; }
  /// Of one pass of a convolution, padding included.
  [[nodiscard]] constexpr double multiplications() const {
    return 1.0 * images * output_pixels() * out_channels * taps() * in_channels / groups;
  }

  int images;
  int in_channels;
  int out_channels;
  int groups;
  Slide rows;
  Slide columns;
};

/// Of any pass of a convolution or pool, given the shapes of its first two inputs; a pool's second is ignored.
Sliding sliding_of(const Node& node, const Shape& first, const Shape& second);
Sliding sliding_of(const Primitive& primitive);

/// One image's crop along one axis.
struct Cut {
  /// Any `start` beyond the limit on sizes is as far outside as that.
  constexpr Cut(Index start, bool is_mirrored, Index results)
      : first(std::clamp(start, -Index{max_elements}, Index{max_elements}) + (is_mirrored ? results - 1 : 0)),
        step(is_mirrored ? -1 : 1) {}

  /// It may be outside the image.
  [[nodiscard]] constexpr Index source_of(Index result) const { return first + step * result; }

  Index first;
  Index step;
};

/// Each backend has its own cost model to choose among these.
enum class ConvAlgorithm : std::uint8_t { any, library, direct, winograd, sparse };

/// What HAYATE_CONV asks for, wherever it applies.
ConvAlgorithm requested_conv_algorithm();

}  // namespace hayate::planner
