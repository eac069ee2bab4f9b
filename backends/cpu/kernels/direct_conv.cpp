// Convolutions as products of an image's patches, where they lie, with panels of filters. Output channels are the
// vectors and a patch's elements are broadcast, so a first layer's few input channels waste nothing.
#include <algorithm>
#include <memory>

#include "cpu/kernels/bands.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/direct_conv.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"
#include "cpu/kernels/indirect_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

constexpr Index float_bytes = sizeof(float);

// Enough to repay a trip through the filters, unless a small batch would then leave threads without a band.
Index band_pixels(const Sliding& conv, const TaskBuilder& tasks) {
  return std::clamp<Index>(divide_up(Index{conv.images} * conv.output_pixels(), tasks.threads()), 32, 256);
}

// The output, or the input's gradient. Filters are packed as [panel][phase][tap][channel][64].
struct ImagePass {
  ImagePass(const planner::Primitive& primitive, TaskBuilder& tasks)
      : conv(sliding_of(primitive)),
        is_backward(primitive.node.op == Op::conv_input_gradient),
        bands(conv, is_backward, band_pixels(conv, tasks)),
        depth(is_backward ? conv.out_channels : conv.in_channels),
        panels(conv.taps() * depth, primitive.output.shape[1]),
        source(primitive.storage_of(0)),
        filters(primitive.storage_of(1)),
        bias(primitive.storage_of(2)),
        result(primitive.output.storage),
        packed(tasks.scratch(panels.floats() * float_bytes)) {
    for (const Bands::Phase& phase : bands.phases()) taps.insert(taps.end(), phase.taps.begin(), phase.taps.end());
  }

  void pack(const Frame& frame, Part part) const {
    const float* from = frame.at<float>(filters);
    const MatrixView view = filters_by_depth(conv);
    panels.for_each_piece(part, Direction::forwards, [&](Index panel, Range rows) HWY_ATTR {
      const Range columns = panels.columns(panel);
      const Index width = panels.width(panel);
      const auto place = [&](Index row) { return frame.at<float>(packed) + panels.offset(panel, row); };
      if (!is_backward) return void(copy_block(view, from, rows, columns, place(rows.begin), width, width));
      // An image smaller than the stride leaves some taps unused.
      for (Index row = rows.begin; row < std::min(rows.end, std::ssize(taps) * depth);) {
        const Index count = std::min(depth - row % depth, rows.end - row);
        const Index first = Index{taps[row / depth]} * conv.in_channels;
        copy_block(view.flipped(), from, {row % depth, row % depth + count},
                   {first + columns.begin, first + columns.end}, place(row), width, width);
        row += count;
      }
    });
  }

  void run(const Share& share) const {
    const Range own = share.slice.of(panels.count());
    const Range channels{panels.columns(own.begin).begin, panels.columns(own.end - 1).end};
    const float* images = share.at<float>(source);
    const Outputs outputs{share.at<float>(packed), share.at<float>(bias), share.at<float>(result)};
    for (Range left = share.units; left.size() > 0;) {
      const Bands::Piece piece = bands.piece_at(left);
      const float* patches = bands.patches_of(piece, images, reinterpret_cast<float*>(share.workspace));
      for (Index panel = own.begin; panel < own.end; ++panel)
        run_panel(piece, patches, panel, outputs, *share.lookahead);
      share.finish(piece.pixels, channels, panels.breadth());
      left.begin += piece.bands;
    }
  }

  struct Outputs {
    const float* packed;
    const float* bias;
    float* result;
  };

  void run_panel(const Bands::Piece& piece, const float* patches, Index panel, const Outputs& outputs,
                 Lookahead& lookahead) const {
    const Range columns = panels.columns(panel);
    const float* weights = outputs.packed + panels.offset(panel, 0);
    for (const Bands::Phase& phase : bands.phases()) {
      multiply({.a = patches,
                .rows = std::span(phase.patches).first(Bands::pixels_in(piece, phase)),
                .columns = phase.depth,
                .b = weights,
                .b_stride = panels.width(panel),
                .c = outputs.result + piece.pixels.begin * panels.breadth() + columns.begin,
                .c_stride = panels.breadth(),
                .width = columns.size(),
                .bias = outputs.bias == nullptr ? nullptr : outputs.bias + columns.begin,
                .places = phase.results.data()},
               lookahead);
      weights += std::ssize(phase.depth) * panels.width(panel);
    }
  }

  Sliding conv;
  bool is_backward;
  Bands bands;
  Index depth;
  Panels panels;
  StorageId source, filters, bias, result, packed;
  std::vector<int> taps;  // in the phases' order
};

// The same patches, transposed, times the output's gradient. Each slot's sums lie as packed filters do.
struct FilterPass {
  FilterPass(const planner::Primitive& primitive, const TaskBuilder& tasks)
      : conv(sliding_of(primitive)),
        bands(conv, false, band_pixels(conv, tasks)),
        panels(Index{conv.taps()} * conv.in_channels, conv.out_channels),
        gradient(primitive.storage_of(0)),
        source(primitive.storage_of(1)),
        result(primitive.output.storage) {}

  [[nodiscard]] Index copied_floats() const { return std::ssize(bands.phases()[0].patches) * panel_width; }

  void run(const Share& share) const {
    const Bands::Phase& phase = bands.phases()[0];
    const Range own = share.slice.of(panels.count());
    const MatrixView view({.shape = {1, conv.out_channels}}, false);
    const float* gradients = share.at<float>(gradient);
    const float* images = share.at<float>(source);
    auto* copied = reinterpret_cast<float*>(share.workspace);
    bool adds = !share.is_first;
    for (Range left = share.units; left.size() > 0; adds = true) {
      const Bands::Piece piece = bands.piece_at(left);
      const float* patches = bands.patches_of(piece, images, copied + copied_floats());
      for (Index panel = own.begin; panel < own.end; ++panel) {
        const Index width = panels.width(panel);
        const bool lies_packed = width == conv.out_channels;
        if (!lies_packed) copy_block(view, gradients, piece.pixels, panels.columns(panel), copied, width, width);
        multiply({patches, phase.depth, std::span(phase.patches).first(piece.pixels.size()),
                  lies_packed ? gradients + piece.pixels.begin * width : copied, width,
                  reinterpret_cast<float*>(share.sums) + panels.offset(panel, 0), width,
                  round_up(panels.columns(panel).size(), lanes), adds},
                 *share.lookahead);
      }
      left.begin += piece.bands;
    }
  }

  void add_up(const Frame& frame, const SlotSums& sums, Part part) const {
    panels.for_each_piece(part, Direction::forwards, [&](Index panel, Range rows) HWY_ATTR {
      const Range columns = panels.columns(panel);
      alignas(cache_line) float tile[strip * panel_width];
      for (Index top = rows.begin; top < rows.end; top += strip) {
        const Index height = std::min(strip, rows.end - top);
        for (Index i = 0; i < height; ++i) {
          for (Index j = 0; j < columns.size(); j += lanes) {
            store(sum_of_slots(sums, panels.offset(panel, top + i) + j), tile + i * panel_width + j);
          }
        }
        transpose_block(tile, panel_width, frame.at<float>(result) + columns.begin * panels.length() + top,
                        panels.length(), columns.size(), height);
      }
    });
  }

  Sliding conv;
  Bands bands;
  Panels panels;
  StorageId gradient, source, result;
};

template <class Pass>
Stage stage_of(const std::shared_ptr<Pass>& pass) {
  return {.units_per_image = pass->bands.per_image(),
          .idle_memory_cycles = pass->conv.multiplications() / (2 * lanes),
          .least_images = divide_up(pass->bands.images_at_once(), 2),
          .panels = pass->panels.count(),
          .weight_bytes = pass->panels.floats() * float_bytes,
          .workspace_bytes = pass->bands.padded_floats() * float_bytes,
          .run = [pass](const Share& share) { pass->run(share); }};
}

Work work_on(const Panels& panels) {
  return {static_cast<double>(panels.floats()) / 4, panels.count() * panels.strips()};
}

Stage direct_stage(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.node.op != Op::conv_weight_gradient) {
    const auto pass = std::make_shared<const ImagePass>(primitive, tasks);
    Stage stage = stage_of(pass);
    stage.packing = {work_on(pass->panels), pass->packed,
                     [pass](const Frame& frame, Part part) { pass->pack(frame, part); }};
    return stage;
  }
  const auto pass = std::make_shared<const FilterPass>(primitive, tasks);
  Stage stage = stage_of(pass);
  stage.workspace_bytes += pass->copied_floats() * float_bytes;
  stage.sums_bytes = stage.weight_bytes;
  stage.total = {work_on(pass->panels),
                 [pass](const Frame& frame, const SlotSums& sums, Part part) { pass->add_up(frame, sums, part); }};
  return stage;
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::Stage hayate::cpu::direct_conv(const planner::Primitive& primitive, TaskBuilder& tasks) {
  return HAYATE_DISPATCH(direct_stage)(primitive, tasks);
}
#endif
