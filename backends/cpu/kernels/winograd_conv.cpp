// Convolutions by Winograd's F(4 x 4, 3 x 3) and F(4 x 4, 5 x 5): a block of tiles is transformed, multiplied at each
// point by a panel of transformed filters, and transformed back, all within the cache.
//
// A transform would spread a NaN or an infinity over its tile, so what is not finite is done by the definition instead.
#include <algorithm>
#include <cmath>
#include <memory>

#include "cpu/kernels/conv.hpp"
#include "planner/winograd.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/winograd_conv.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"
#include "cpu/kernels/indirect_product-inl.hpp"
#include "cpu/kernels/winograd_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/conv.inc"

constexpr int tile_side = 4;
constexpr int most_taps = 25;
// Each block of tiles goes through all the filters, which L2 may not hold. With this many, that takes 4 bytes in each
// cycle of multiplying at most, whatever the channels. Sums are written too, so their blocks are twice the size.
constexpr Index image_pass_block = 32;
constexpr Index filter_pass_block = 2 * image_pass_block;
constexpr Index float_bytes = sizeof(float);

// An odd number of lines, so that a tile's points fall in different sets of the cache.
Index staggered(Index floats) { return (divide_up(floats, strip) | 1) * strip; }

// What all passes share. `pass` is a forward convolution. Filters and their sums are [panel][point][channel][64].
struct Tiling {
  Tiling(const Sliding& forward, bool is_filter_pass)
      : pass(forward),
        transforms(winograd_tiles(pass.rows.kernel)),
        in{pass.rows.inputs, pass.columns.inputs, pass.in_channels},
        out{pass.rows.outputs, pass.columns.outputs, pass.out_channels},
        points(Index{pass.rows.kernel + tile_side - 1} * (pass.rows.kernel + tile_side - 1)),
        across(divide_up(out.width, tile_side)),
        per_image(across * divide_up(out.height, tile_side)),
        panels(in.channels, out.channels),
        depth(in.channels > panel_width ? staggered(in.channels) : round_up(in.channels, strip)),
        width(std::min(panel_width, round_up(out.channels, strip))),
        shares_room(!is_filter_pass && panels.count() == 1),
        filter_stride(staggered(in.channels * width)),
        block(std::min(is_filter_pass ? filter_pass_block : image_pass_block, pass.images * per_image)),
        by_tile(offsets_by(block, depth)),
        by_channel(offsets_by(in.channels, 1)) {}

  [[nodiscard]] Index filter_floats() const { return panels.count() * points * filter_stride; }
  [[nodiscard]] Index filter_offset(Index panel, Index point, Index channel) const {
    return (panel * points + point) * filter_stride + channel * width;
  }
  [[nodiscard]] Index input_stride() const { return staggered(block * std::max(depth, shares_room ? width : 0)); }
  [[nodiscard]] Index output_stride() const { return shares_room ? input_stride() : staggered(block * width); }
  [[nodiscard]] Index first_input() const { return (shares_room ? 1 : points) * output_stride(); }
  [[nodiscard]] Points inputs_in(const Share& share) const {
    return {reinterpret_cast<float*>(share.workspace) + first_input(), input_stride()};
  }
  [[nodiscard]] Points outputs_in(const Share& share) const {
    return {reinterpret_cast<float*>(share.workspace), output_stride()};
  }

  [[nodiscard]] Corner corner_of(Index tile) const {
    const Index within = tile % per_image;
    return {tile / per_image, static_cast<int>(within / across * tile_side),
            static_cast<int>(within % across * tile_side)};
  }

  bool spread(const float* images, Range tiles, Points to) const {
    bool is_finite = true;
    for (Index tile = tiles.begin; tile < tiles.end; ++tile, to.data += depth) {
      const auto [image, row, column] = corner_of(tile);
      const Corner first{image, row - pass.rows.padding, column - pass.columns.padding};
      is_finite &= transforms.spread_inputs(images, in, first, {0, in.channels}, to);
    }
    return is_finite;
  }

  template <class Visit>
  void for_each_block(Range tiles, Visit visit) const {
    const auto blocks = static_cast<int>(divide_up(tiles.size(), block));
    for (int number = 0; number < blocks; ++number) {
      const Range some = Part{number, blocks}.of(tiles.size());
      visit(Range{tiles.begin + some.begin, tiles.begin + some.end});
    }
  }

  /// Calls `visit(panel, input channels)` for a part's share of the filters, a strip of channels at a time.
  template <class Visit>
  void for_each_strip(Part part, Visit visit) const {
    panels.for_each_piece(part, Direction::forwards, [&](Index panel, Range rows) HWY_ATTR {
      for (Index c = rows.begin; c < rows.end; c += strip) visit(panel, Range{c, std::min(c + strip, rows.end)});
    });
  }

  [[nodiscard]] Work work_on_filters() const {
    return {static_cast<double>(filter_floats()) / 4, panels.count() * panels.strips()};
  }
  [[nodiscard]] Stage stage() const {
    return {.units_per_image = per_image,
            .idle_memory_cycles = static_cast<double>(pass.images * per_image * points * panels.floats()) / (2 * lanes),
            .least_images = std::max<Index>(block / per_image, 1),
            .panels = panels.count(),
            .weight_bytes = filter_floats() * float_bytes,
            .workspace_bytes = (first_input() + points * input_stride()) * float_bytes};
  }

  Sliding pass;
  const WinogradTiles& transforms;
  ImageShape in, out;
  Index points, across, per_image;
  Panels panels;
  Index depth, width;
  bool shares_room;  // a point's outputs take the place of the inputs of the point before, which nothing else needs
  Index filter_stride, block;
  std::vector<int> by_tile, by_channel;
};

// The output, or the input's gradient.
struct ImagePass : Tiling {
  ImagePass(const planner::Primitive& primitive, const Sliding& forward, TaskBuilder& tasks)
      : Tiling(primitive.node.op == Op::conv ? forward : planner::reversed(forward), false),
        op(primitive.node.op),
        conv(forward),
        source(primitive.storage_of(0)),
        filters(primitive.storage_of(1)),
        bias(primitive.storage_of(2)),
        result(primitive.output.storage),
        packed(tasks.scratch(filter_floats() * float_bytes)) {}

  void pack(const Frame& frame, Part part) const {
    const MatrixView view = filters_by_depth(conv);
    const float* from = frame.at<float>(filters);
    for_each_strip(part, [&](Index panel, Range channels) HWY_ATTR {
      const Range columns = panels.columns(panel);
      alignas(cache_line) float taps[most_taps][strip * panel_width + strip];
      for (int tap = 0; tap < conv.taps(); ++tap) {
        const Index first = Index{tap} * conv.in_channels;
        if (op == Op::conv) {
          copy_block(view, from, {first + channels.begin, first + channels.end}, columns, taps[tap], panel_width,
                     panels.width(panel));
        } else {
          copy_block(view.flipped(), from, channels, {first + columns.begin, first + columns.end},
                     taps[conv.taps() - 1 - tap], panel_width, panels.width(panel));
        }
      }
      for (Index c = channels.begin; c < channels.end; ++c) {
        transforms.evaluate_filters({&taps[0][(c - channels.begin) * panel_width], std::ssize(taps[0])},
                                    {frame.at<float>(packed) + filter_offset(panel, 0, c), filter_stride},
                                    columns.size());
      }
    });
  }

  void run(const Share& share) const {
    const Points inputs = inputs_in(share);
    const Points outputs = outputs_in(share);
    const Range own = share.slice.of(panels.count());
    const float* weights = share.at<float>(packed);
    for_each_block(share.units, [&](Range tiles) HWY_ATTR {
      spread(share.at<float>(source), tiles, inputs);
      for (Index panel = own.begin; panel < own.end; ++panel) {
        for (Index point = 0; point < points; ++point) {
          multiply({inputs.data + point * inputs.stride, std::span(by_tile).first(tiles.size()), by_channel,
                    weights + filter_offset(panel, point, 0), width, outputs.data + point * outputs.stride, width,
                    round_up(panels.columns(panel).size(), lanes)},
                   *share.lookahead);
        }
        combine(share, tiles, panels.columns(panel), outputs);
      }
    });
  }

  void combine(const Share& share, Range tiles, Range channels, Points from) const {
    const float* added = share.at<float>(bias);
    auto* images = share.at<float>(result);
    for (Index tile = tiles.begin; tile < tiles.end; ++tile, from.data += width) {
      const Corner corner = corner_of(tile);
      const bool is_finite = transforms.combine_outputs(from, added, images, out, corner, channels);
      for (int row = corner.row; row < std::min(corner.row + tile_side, out.height); ++row) {
        const Index first = (corner.image * out.height + row) * out.width + corner.column;
        const Range pixels{first, first + std::min(tile_side, out.width - corner.column)};
        if (!is_finite) repair(share, pixels, channels);
        share.finish(pixels, channels, out.channels);
      }
    }
  }

  void repair(const Share& share, Range pixels, Range channels) const {
    const float* images = share.at<float>(source);
    const float* weights = share.at<float>(filters);
    const float* added = share.at<float>(bias);
    auto* results = share.at<float>(result);
    for (Index pixel = pixels.begin; pixel < pixels.end; ++pixel) {
      for (Index k = channels.begin; k < channels.end; ++k) {
        const auto element = static_cast<int>(pixel * out.channels + k);
        if (std::isfinite(results[element])) continue;
        results[element] =
            static_cast<float>(conv_pass_at(op, conv, images, weights, element) + (added == nullptr ? 0 : added[k]));
      }
    }
  }

  Op op;
  Sliding conv;
  StorageId source, filters, bias, result, packed;
};

// The weight's gradient. After its sums, a slot has a flag for each panel, and then room for a whole gradient. If the
// flag is set, that holds the panel's sums over the blocks that were not finite.
struct FilterPass : Tiling {
  FilterPass(const planner::Primitive& primitive, const Sliding& forward)
      : Tiling(forward, true),
        filter(pass.taps() * in.channels),
        gradient(primitive.storage_of(0)),
        source(primitive.storage_of(1)),
        result(primitive.output.storage) {}

  [[nodiscard]] Index first_plain() const { return filter_floats() + panels.count(); }

  void run(const Share& share) const {
    const Points inputs = inputs_in(share);
    const Points outputs = outputs_in(share);
    const Range own = share.slice.of(panels.count());
    const float* gradients = share.at<float>(gradient);
    auto* sums = reinterpret_cast<float*>(share.sums);
    if (share.is_first) std::fill_n(sums + filter_floats() + own.begin, own.size(), 0.0F);
    bool adds = !share.is_first;
    for_each_block(share.units, [&](Range tiles) HWY_ATTR {
      const bool are_inputs_finite = spread(share.at<float>(source), tiles, inputs);
      for (Index panel = own.begin; panel < own.end; ++panel) {
        const Range columns = panels.columns(panel);
        bool is_finite = are_inputs_finite;
        for (Index i = 0; i < tiles.size(); ++i) {
          is_finite &= transforms.evaluate_gradients(gradients, out, corner_of(tiles.begin + i), columns,
                                                     {outputs.data + i * width, outputs.stride});
        }
        if (!is_finite) add_by_definition(share, tiles, panel);
        for (Index point = 0; point < points; ++point) {
          multiply({inputs.data + point * inputs.stride, by_channel,
                    std::span(by_tile).first(is_finite ? tiles.size() : 0), outputs.data + point * outputs.stride,
                    width, sums + filter_offset(panel, point, 0), width, round_up(columns.size(), lanes), adds},
                   *share.lookahead);
        }
      }
      adds = true;
    });
  }

  void add_by_definition(const Share& share, Range tiles, Index panel) const {
    auto* sums = reinterpret_cast<float*>(share.sums);
    const Range elements{panels.columns(panel).begin * filter, panels.columns(panel).end * filter};
    float* plain = sums + first_plain();
    if (std::exchange(sums[filter_floats() + panel], 1.0F) == 0)
      std::fill(plain + elements.begin, plain + elements.end, 0.0F);
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      const auto [image, row, column] = corner_of(tile);
      const float* g = share.at<float>(gradient) + image * pass.output_pixels() * out.channels;
      const float* x = share.at<float>(source) + image * pass.input_pixels() * in.channels;
      const Span rows{row, std::min(row + tile_side, out.height)};
      const Span columns{column, std::min(column + tile_side, out.width)};
      for (Index i = elements.begin; i < elements.end; ++i) {
        if (std::isnan(plain[i])) continue;
        plain[i] += static_cast<float>(conv_weight_gradient_at(pass, g, x, rows, columns, static_cast<int>(i)));
      }
    }
  }

  void add_up(const Frame& frame, const SlotSums& sums, Part part) const {
    for_each_strip(part, [&](Index panel, Range channels) HWY_ATTR {
      const Range columns = panels.columns(panel);
      alignas(cache_line) float taps[most_taps][strip * panel_width + strip];
      for (Index c = channels.begin; c < channels.end; ++c) {
        transforms.combine_filters(sums, filter_offset(panel, 0, c), filter_stride,
                                   {&taps[0][(c - channels.begin) * panel_width], std::ssize(taps[0])}, columns.size());
      }
      for (int tap = 0; tap < pass.taps(); ++tap) {
        const Index first = columns.begin * filter + tap * in.channels + channels.begin;
        float* to = frame.at<float>(result) + first;
        transpose_block(taps[tap], panel_width, to, filter, columns.size(), channels.size());
        for (int slot = 0; slot < sums.slots; ++slot) {
          if (sums.of<float>(slot)[filter_floats() + panel] == 0) continue;
          const float* plain = sums.of<float>(slot) + first_plain() + first;
          for (Index k = 0; k < columns.size(); ++k) {
            for (Index c = 0; c < channels.size(); ++c) to[k * filter + c] += plain[k * filter + c];
          }
        }
      }
    });
  }

  Index filter;  // floats in one
  StorageId gradient, source, result;
};

Stage winograd_stage(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.node.op != Op::conv_weight_gradient) {
    const auto pass = std::make_shared<const ImagePass>(primitive, sliding_of(primitive), tasks);
    Stage stage = pass->stage();
    stage.run = [pass](const Share& share) { pass->run(share); };
    stage.packing = {pass->work_on_filters(), pass->packed,
                     [pass](const Frame& frame, Part part) { pass->pack(frame, part); }};
    return stage;
  }
  const auto pass = std::make_shared<const FilterPass>(primitive, sliding_of(primitive));
  Stage stage = pass->stage();
  stage.run = [pass](const Share& share) { pass->run(share); };
  stage.sums_bytes = (pass->first_plain() + primitive.output.shape.numel()) * float_bytes;
  stage.total = {pass->work_on_filters(),
                 [pass](const Frame& frame, const SlotSums& sums, Part part) { pass->add_up(frame, sums, part); }};
  return stage;
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::Stage hayate::cpu::winograd_conv(const planner::Primitive& primitive, TaskBuilder& tasks) {
  return HAYATE_DISPATCH(winograd_stage)(primitive, tasks);
}
#endif
