// A convolution's pass as products of patches, a band of rows at a time. This is its geometry.
#pragma once

#include <vector>

#include "cpu/kernels/conv.hpp"

namespace hayate::cpu {

/// A pass reads `source` images and writes `result` images. The input's gradient under a stride falls into phases: the
/// results that are a whole number of strides apart, which use the same taps. Any other pass has one.
class Bands {
 public:
  struct Phase {
    std::vector<int> taps;     ///< Those of the filter that it uses.
    std::vector<int> depth;    ///< The offset in a patch of each channel of each of those.
    std::vector<int> patches;  ///< The offset of each of its pixels' patch, in the most that are taken at once.
    std::vector<int> results;  ///< The number of each of those pixels, from the first band's first.
  };

  /// One band, or several that are whole images.
  struct Piece {
    Index image;
    Index bands;
    Range pixels;  ///< Of the result, through all images.
    int first_row;
  };

  /// Bands have about `pixels` in each phase, or else a whole row.
  Bands(const Sliding& conv, bool is_backward, Index pixels);

  [[nodiscard]] const std::vector<Phase>& phases() const { return phases_; }
  [[nodiscard]] Index per_image() const { return divide_up(rows_.steps(), height_); }
  [[nodiscard]] Index images_at_once() const { return images_at_once_; }
  [[nodiscard]] Index padded_floats() const { return is_padded_ ? images_at_once_ * band_floats_ : 0; }

  /// The first piece of these bands.
  [[nodiscard]] Piece piece_at(Range bands) const;
  /// How many of a phase's pixels it has.
  [[nodiscard]] static Index pixels_in(const Piece& piece, const Phase& phase);
  /// What the patches' offsets count from: a copy in `room`, if that is needed for the padding.
  const float* patches_of(const Piece& piece, const float* source, float* room) const;

 private:
  struct Axis {
    struct Tap {
      int number;
      int offset;
    };

    Axis(const planner::Slide& slide, bool is_backward);
    [[nodiscard]] int steps() const { return static_cast<int>(divide_up(results, result_step)); }
    /// The source pixels under so many steps.
    [[nodiscard]] int span(int count) const { return (count - 1) * source_step + highest - lowest + 1; }
    [[nodiscard]] bool needs_padding() const { return lowest < 0 || lowest + span(steps()) > sources; }

    int sources, results, source_step, result_step;
    int lowest = 0;
    int highest = 0;
    std::vector<std::vector<Tap>> phases;
  };

  [[nodiscard]] Phase phase_at(int row, int column, int kernel_width) const;

  Axis rows_;
  Axis columns_;
  Index channels_;
  bool is_padded_;
  int height_;  // in steps
  Index images_at_once_;
  Index line_floats_;
  Index band_floats_;
  std::vector<Phase> phases_;
};

}  // namespace hayate::cpu
