// A square's pixels are reached through a table, whose entries outside the image point at zeros or at a dump.
#include <algorithm>
#include <cstdint>

#include "cpu/kernels/conv.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/winograd_tiles.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/indirect_product-inl.hpp"
#include "cpu/kernels/winograd_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/winograd.inc"

#define HAYATE_LAMBDA HWY_ATTR HAYATE_ALWAYS_INLINE

struct Splat {
  HWY_INLINE Vector operator()(float value) const { return splat(value); }
};

alignas(cache_line) constexpr float no_pixel[panel_width]{};

template <class Float, int side>
HWY_INLINE void find_pixels(Float* images, const ImageShape& shape, Corner corner, Index channel, Float* outside,
                            Float* (&pixels)[side][side]) {
  const Index line = shape.width * shape.channels;
  const Index first = (corner.image * shape.height + corner.row) * line + corner.column * shape.channels + channel;
  for (int i = 0; i < side; ++i) {
    const bool has_row = static_cast<unsigned>(corner.row + i) < static_cast<unsigned>(shape.height);
    HAYATE_UNROLL
    for (int j = 0; j < side; ++j) {
      const bool has_column = static_cast<unsigned>(corner.column + j) < static_cast<unsigned>(shape.width);
      pixels[i][j] = (has_row & has_column) ? images + (first + i * line + j * shape.channels) : outside;
    }
  }
}

template <WinogradStep step, int from, int side>
HWY_NOINLINE bool transform_vectors(const float* const (&pixels)[from][from], Index width, Points to) {
  FiniteCheck finite;
  for (Index c = 0; c < width; c += lanes) {
    float* point = to.data + c;
    winograd_transform<step, from, side>([&](int i, int j) HAYATE_LAMBDA { return load(pixels[i][j] + c); },
                                         [&](int i, int j, Vector value) HAYATE_LAMBDA {
                                           // Between them, these points take in every pixel.
                                           const bool is_corner = i % (side - 1) == 0 && j % (side - 1) == 0;
                                           if (from == side ? is_corner : i == 1 && j == 1) finite.add(value);
                                           store(value, point);
                                           point += to.stride;
                                         },
                                         Splat{});
  }
  return finite.passed();
}

template <WinogradStep step, int from, int side>
bool from_image(const float* images, const ImageShape& shape, Corner corner, Range channels, Points to) {
  bool is_finite = true;
  for (Index c = channels.begin; c < channels.end;) {
    const float* pixels[from][from];
    find_pixels(images, shape, corner, c, no_pixel, pixels);
    Index width = std::min(panel_width, (channels.end - c) / lanes * lanes);
    alignas(cache_line) float last[from][from][lanes];
    if (width == 0) {
      width = lanes;
      for (int i = 0; i < from * from; ++i) {
        const float*& pixel = pixels[i / from][i % from];
        store(load_first(pixel, channels.end - c), last[i / from][i % from]);
        pixel = last[i / from][i % from];
      }
    }
    is_finite &= transform_vectors<step, from, side>(pixels, width, {to.data + (c - channels.begin), to.stride});
    c += width;
  }
  return is_finite;
}

template <int side>
bool combine_outputs(Points from, const float* bias, float* images, const ImageShape& shape, Corner corner,
                     Range channels) {
  alignas(cache_line) float dump[panel_width];
  float* pixels[winograd_tile][winograd_tile];
  find_pixels(images, shape, corner, channels.begin, dump, pixels);
  FiniteCheck finite;
  for (Index c = 0; c < channels.size(); c += lanes) {
    const Index count = channels.size() - c;
    const Vector added = bias == nullptr ? zeros() : load_first(bias + channels.begin + c, count);
    Vector outputs[winograd_tile][winograd_tile];
    winograd_transform<WinogradStep::combine, side, winograd_tile>(
        [&](int i, int j) HAYATE_LAMBDA { return load(from.data + c + (i * side + j) * from.stride); },
        [&](int i, int j, Vector value) HAYATE_LAMBDA {
          finite.add(value);
          outputs[i][j] = hn::Add(value, added);
          if (count >= lanes) store(outputs[i][j], pixels[i][j] + c);
        },
        Splat{});
    for (int i = 0; i < winograd_tile * winograd_tile && count < lanes; ++i) {
      store_first(outputs[i / winograd_tile][i % winograd_tile], pixels[i / winograd_tile][i % winograd_tile] + c,
                  count);
    }
  }
  return finite.passed();
}

template <int side>
constexpr WinogradScales<side> scales;

template <int kernel, int side>
void evaluate_filters(Points from, Points to, Index width) {
  for (Index k = 0; k < width; k += lanes) {
    float* point = to.data + k;
    winograd_transform<WinogradStep::evaluate, kernel, side>(
        [&](int i, int j) HAYATE_LAMBDA { return load(from.data + k + (i * kernel + j) * from.stride); },
        [&](int i, int j, Vector value) HAYATE_LAMBDA {
          store(hn::Mul(value, splat(scales<side>.at[i][j])), point);
          point += to.stride;
        },
        Splat{});
  }
}

template <int kernel, int side>
void combine_filters(const SlotSums& sums, Index offset, Index stride, Points to, Index width) {
  for (Index k = 0; k < width; k += lanes) {
    Vector totals[side * side];
    for (int point = 0; point < side * side; ++point) totals[point] = sum_of_slots(sums, offset + point * stride + k);
    winograd_transform<WinogradStep::combine, side, kernel>(
        [&](int i, int j) HAYATE_LAMBDA { return hn::Mul(totals[i * side + j], splat(scales<side>.at[i][j])); },
        [&](int i, int j, Vector value) HAYATE_LAMBDA { store(value, to.data + k + (i * kernel + j) * to.stride); },
        Splat{});
  }
}

template <int kernel, int side = kernel + winograd_tile - 1>
constexpr WinogradTiles tiles_for{from_image<WinogradStep::spread, side, side>,
                                  from_image<WinogradStep::evaluate, winograd_tile, side>, combine_outputs<side>,
                                  evaluate_filters<kernel, side>, combine_filters<kernel, side>};

#undef HAYATE_LAMBDA

}  // namespace

const WinogradTiles& winograd_tiles(int kernel) { return kernel == 3 ? tiles_for<3> : tiles_for<5>; }

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
