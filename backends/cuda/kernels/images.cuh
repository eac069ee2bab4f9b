// What the kernels on channels-last images share.
#pragma once

#include "cuda/kernels/block.cuh"
#include "planner/images.hpp"

namespace hayate::cuda {

using planner::Sliding;
using planner::Span;

/// A pixel's number through all images, taken apart.
struct PixelGrid {
  struct Pixel {
    unsigned image;
    int row;
    int column;
  };

  static PixelGrid of(Index height, Index width) { return {Divisor::of(height), Divisor::of(width)}; }

  [[nodiscard]] __device__ Pixel find(unsigned pixel) const {
    const auto [line, column] = width.divide(pixel);
    const auto [image, row] = height.divide(line);
    return {image, static_cast<int>(row), static_cast<int>(column)};
  }

  Divisor height;
  Divisor width;
};

/// How blocks divide [pixels, channels]. Each takes a span of up to 32 channels, a quad in each of a few adjacent
/// threads, and a run of pixels, over which a thread keeps its channels.
struct ChannelMap {
  static constexpr unsigned widest_span = 32;

  struct Place {
    unsigned span;
    unsigned run;
    unsigned channel;
    int count;       ///< Of channels from there on, which may be none.
    unsigned pixel;  ///< The first. The next is pixels_at_once() on.
  };

  static ChannelMap of(const Shape& images, Index pixels_per_thread = 1) {
    const auto quads = static_cast<unsigned>(std::min<Index>(divide_up(images[1], 4), widest_span / 4));
    const auto lane_bits = static_cast<unsigned>(std::bit_width(quads - 1));
    return {static_cast<unsigned>(images[0] * images.product(2, 4)), static_cast<unsigned>(images[1]), lane_bits,
            static_cast<unsigned>(pixels_per_thread), Divisor::of(divide_up(images[1], 4 << lane_bits))};
  }

  [[nodiscard]] constexpr unsigned lanes() const { return 1U << lane_bits; }
  [[nodiscard]] constexpr unsigned pixels_at_once() const { return unsigned{threads_per_block} >> lane_bits; }
  [[nodiscard]] Index runs() const { return std::max<Index>(divide_up(pixels, Index{pixels_at_once()} * turns), 1); }
  [[nodiscard]] Index blocks() const { return runs() * spans.value; }

  [[nodiscard]] __device__ Place place_of(const Block& block) const {
    const auto [run, span] = spans.divide(block.index());
    const unsigned channel = 4 * (span * lanes() + (threadIdx.x & (lanes() - 1)));
    return {span, run, channel, static_cast<int>(channels - channel),
            run * turns * pixels_at_once() + (threadIdx.x >> lane_bits)};
  }
  [[nodiscard]] __device__ Elements elements_at(const Place& place, unsigned turn = 0) const {
    const unsigned pixel = place.pixel + turn * pixels_at_once();
    return pixel < pixels && place.count > 0 ? Elements{pixel * channels + place.channel, place.count} : Elements{};
  }

  unsigned pixels;
  unsigned channels;
  unsigned lane_bits;
  unsigned turns;
  Divisor spans;
};

/// Applies a Finish to `values`, which are Ts or quads of them. `read(data, i)` gives what matches value i. Nothing is
/// stored between the reads, so they are all in flight together.
template <class T, class V, int count, class Read>
__device__ void finish_values(const planner::Finish& finish, const Block& block, V (&values)[count], Read read) {
  if (finish.addend != no_storage) {
    const T* addend = block.at<T>(finish.addend);
    HAYATE_UNROLL
    for (int i = 0; i < count; ++i) values[i] = values[i] + read(addend, i);
  }
  if (finish.activation == Op::cast) return;
  V gates[count]{};
  if (finish.gate != no_storage) {
    const T* gate = block.at<T>(finish.gate);
    HAYATE_UNROLL
    for (int i = 0; i < count; ++i) gates[i] = read(gate, i);
  }
  with_activation(finish.activation, [&](auto known) {
    HAYATE_UNROLL
    for (int i = 0; i < count; ++i) {
      values[i] = pairwise(values[i], gates[i], [](T x, [[maybe_unused]] T gate) {
        constexpr Op op = decltype(known)::value;
        if constexpr (is_unary<op>) {
          return unary<op>(x);
        } else {
          return binary<op>(x, gate);
        }
      });
    }
  });
}

/// A primitive's first result.
struct ImageResult {
  static ImageResult of(const planner::Primitive& primitive) { return {primitive.output.storage, primitive.finish}; }

  template <class T, int count>
  __device__ void store(const Block& block, const Elements (&elements)[count], Quad<T> (&values)[count]) const {
    finish_values<T>(finish, block, values,
                     [&](const T* data, int i) { return load_quad(data + elements[i].first, elements[i].count); });
    T* data = block.at<T>(storage);
    HAYATE_UNROLL
    for (int i = 0; i < count; ++i) store_quad(values[i], data + elements[i].first, elements[i].count);
  }
  template <class T>
  __device__ void store(const Block& block, Elements elements, Quad<T> value) const {
    const Elements all_elements[] = {elements};
    Quad<T> values[] = {value};
    store(block, all_elements, values);
  }

  StorageId storage;
  planner::Finish finish;
};

}  // namespace hayate::cuda
