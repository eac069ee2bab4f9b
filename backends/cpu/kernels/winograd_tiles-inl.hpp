// Between images or filters and their values at Winograd's points. Read once for each instruction set.
#if defined(HAYATE_WINOGRAD_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_WINOGRAD_TILES_INL
#undef HAYATE_WINOGRAD_TILES_INL
#else
#define HAYATE_WINOGRAD_TILES_INL
#endif

#include "cpu/kernels/conv.hpp"
#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

/// Channels-last.
struct ImageShape {
  int height;
  int width;
  Index channels;
};

/// Where a square of pixels begins, which may be outside its image.
struct Corner {
  Index image;
  int row;
  int column;
};

/// For each point, a vector or a run of them.
struct Points {
  float* data;
  Index stride;
};

/// The transforms for one size of filter. Runs of channels are padded with zeros to whole vectors.
struct WinogradTiles {
  /// Each says whether what it read is finite.
  using FromImage = bool(const float* images, const ImageShape& shape, Corner corner, Range channels, Points to);
  FromImage* spread_inputs;
  FromImage* evaluate_gradients;
  /// Says whether what it wrote is finite. `bias` may be null.
  bool (*combine_outputs)(Points from, const float* bias, float* images, const ImageShape& shape, Corner corner,
                          Range channels);

  /// `width` floats of each tap, which are `from.stride` apart.
  void (*evaluate_filters)(Points from, Points to, Index width);
  /// The reverse, from each slot's sums at `offset`, whose points are `stride` apart.
  void (*combine_filters)(const SlotSums& sums, Index offset, Index stride, Points to, Index width);
};

const WinogradTiles& winograd_tiles(int kernel);

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
