#include "cpu/kernels/bands.hpp"

#include <algorithm>

namespace hayate::cpu {

Bands::Axis::Axis(const planner::Slide& slide, bool is_backward)
    : sources(is_backward ? slide.outputs : slide.inputs),
      results(is_backward ? slide.inputs : slide.outputs),
      source_step(is_backward ? 1 : slide.stride),
      result_step(is_backward ? slide.stride : 1),
      phases(std::min(result_step, results)) {
  for (int phase = 0; phase < std::ssize(phases); ++phase) {
    for (int tap = 0; tap < slide.kernel; ++tap) {
      const int distance = is_backward ? phase - slide.input_at(0, tap) : slide.input_at(0, tap);
      if (distance % result_step != 0) continue;
      phases[phase].push_back({tap, distance / result_step});
      lowest = std::min(lowest, distance / result_step);
      highest = std::max(highest, distance / result_step);
    }
  }
}

Bands::Bands(const Sliding& conv, bool is_backward, Index pixels)
    : rows_(conv.rows, is_backward),
      columns_(conv.columns, is_backward),
      channels_(is_backward ? conv.out_channels : conv.in_channels),
      is_padded_(rows_.needs_padding() || columns_.needs_padding()) {
  const Index steps = Index{rows_.steps()} * columns_.steps();
  height_ = static_cast<int>(divide_up(rows_.steps(), divide_up(steps, pixels)));
  images_at_once_ = std::clamp<Index>(pixels / steps, 1, conv.images);
  line_floats_ = channels_ * (is_padded_ ? columns_.span(columns_.steps()) : columns_.sources);
  band_floats_ = line_floats_ * (is_padded_ ? rows_.span(height_) : rows_.sources);
  for (int row = 0; row < std::ssize(rows_.phases); ++row) {
    for (int column = 0; column < std::ssize(columns_.phases); ++column) {
      phases_.push_back(phase_at(row, column, conv.columns.kernel));
    }
  }
}

Bands::Phase Bands::phase_at(int row, int column, int kernel_width) const {
  Phase phase;
  for (const Axis::Tap down : rows_.phases[row]) {
    for (const Axis::Tap across : columns_.phases[column]) {
      phase.taps.push_back(down.number * kernel_width + across.number);
      const Index first = (down.offset - rows_.lowest) * line_floats_ + (across.offset - columns_.lowest) * channels_;
      for (Index c = 0; c < channels_; ++c) phase.depth.push_back(static_cast<int>(first + c));
    }
  }
  for (Index image = 0; image < images_at_once_; ++image) {
    for (Index i = 0, y = row; i < height_ && y < rows_.results; ++i, y += rows_.result_step) {
      for (Index j = 0, x = column; x < columns_.results; ++j, x += columns_.result_step) {
        phase.patches.push_back(static_cast<int>(image * band_floats_ + i * rows_.source_step * line_floats_ +
                                                 j * columns_.source_step * channels_));
        phase.results.push_back(static_cast<int>((image * rows_.results + y) * columns_.results + x));
      }
    }
  }
  return phase;
}

Bands::Piece Bands::piece_at(Range bands) const {
  const Index image = bands.begin / per_image();
  const Index count = std::min(images_at_once_, bands.size());
  const Index step = bands.begin % per_image() * height_;
  const Index top = image * rows_.results + step * rows_.result_step;
  const Index bottom =
      (image + count - 1) * rows_.results + std::min<Index>((step + height_) * rows_.result_step, rows_.results);
  return {image,
          count,
          {top * columns_.results, bottom * columns_.results},
          static_cast<int>(step * rows_.source_step + rows_.lowest)};
}

Index Bands::pixels_in(const Piece& piece, const Phase& phase) {
  return std::ranges::lower_bound(phase.results, piece.pixels.size()) - phase.results.begin();
}

const float* Bands::patches_of(const Piece& piece, const float* source, float* room) const {
  const Index source_line = columns_.sources * channels_;
  source += piece.image * rows_.sources * source_line;
  if (!is_padded_) return source + piece.first_row * source_line;

  const Index before = std::min(-columns_.lowest * channels_, line_floats_);
  const Index present = std::min(source_line, line_floats_ - before);
  float* line = room;
  for (Index image = 0; image < piece.bands; ++image, source += rows_.sources * source_line) {
    for (int row = piece.first_row; row < piece.first_row + rows_.span(height_); ++row, line += line_floats_) {
      const bool is_inside = row >= 0 && row < rows_.sources;
      float* rest =
          is_inside ? std::copy_n(source + row * source_line, present, std::fill_n(line, before, 0.0F)) : line;
      std::fill(rest, line + line_floats_, 0.0F);
    }
  }
  return room;
}

}  // namespace hayate::cpu
