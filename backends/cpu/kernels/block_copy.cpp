// Copies between layouts: the blocks that products pack as they go, and whole values.
#include <algorithm>
#include <cstring>

#include "cpu/kernels/kernels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/block_copy.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE void transpose([[maybe_unused]] Vector (&square)[lanes]) {
#if HWY_TARGET == HWY_AVX2
  // Shuffles across the halves of a register are slow here, so the quarters are transposed first and then swapped.
  Vector next[lanes];
  HAYATE_UNROLL
  for (int round = 0; round < 2; ++round) {
    HAYATE_UNROLL
    for (Index i = 0; i < lanes; i += 2) {
      const Index upper = i / 4 * 4 + i % 4 / 2;
      next[i] = hn::InterleaveLower(floats, square[upper], square[upper + 2]);
      next[i + 1] = hn::InterleaveUpper(floats, square[upper], square[upper + 2]);
    }
    HAYATE_UNROLL
    for (Index i = 0; i < lanes; ++i) square[i] = next[i];
  }
  HAYATE_UNROLL
  for (Index i = 0; i < lanes / 2; ++i) {
    square[i] = hn::ConcatLowerLower(floats, next[i + 4], next[i]);
    square[i + 4] = hn::ConcatUpperUpper(floats, next[i + 4], next[i]);
  }
#elif HWY_TARGET != HWY_SCALAR
  // Each round rotates the bits of an element's (row, column) by one place.
  HAYATE_UNROLL
  for (Index round = 1; round < lanes; round *= 2) {
    Vector next[lanes];
    HAYATE_UNROLL
    for (Index i = 0; i < lanes / 2; ++i) {
      next[i] = hn::ConcatEven(floats, square[2 * i + 1], square[2 * i]);
      next[lanes / 2 + i] = hn::ConcatOdd(floats, square[2 * i + 1], square[2 * i]);
    }
    HAYATE_UNROLL
    for (Index i = 0; i < lanes; ++i) square[i] = next[i];
  }
#endif
}

// From `lines` of `length` floats to `length` rows of `width`; each count is cut to one vector's.
template <bool is_whole>
HWY_INLINE void transpose_square(const float* from, Index from_stride, Index lines, Index length, float* to,
                                 Index to_stride, Index width, FiniteCheck& finite) {
  Vector square[lanes];
  HAYATE_UNROLL
  for (Index i = 0; i < lanes; ++i, from += from_stride) {
    square[i] = is_whole ? load(from) : i < lines ? load_first(from, length) : zeros();
    finite.add(square[i]);
  }
  transpose(square);
  HAYATE_UNROLL
  for (Index i = 0; i < lanes; ++i, to += to_stride) {
    if (is_whole || i < length) store_first(square[i], to, is_whole ? lanes : width);
  }
}

// One vector's height of rows, or as many as `length` leaves.
HWY_INLINE void transpose_rows(const float* from, Index from_stride, Index lines, Index length, float* to,
                               Index to_stride, Index width, FiniteCheck& finite) {
  for (Index i = 0; i < width; i += lanes, lines -= lanes, from += lanes * from_stride) {
    if (lines >= lanes && length >= lanes) {
      transpose_square<true>(from, from_stride, lanes, lanes, to + i, to_stride, lanes, finite);
    } else {
      transpose_square<false>(from, from_stride, lines, length, to + i, to_stride, width - i, finite);
    }
  }
}

bool copy_transposed(const MatrixView& view, const float* data, Range rows, Range columns, float* to, Index to_stride,
                     Index width) {
  FiniteCheck finite;
  for (Index row = rows.begin; row < rows.end; row += lanes, to += lanes * to_stride) {
    transpose_rows(data + view.offset(columns.begin, row), view.line_stride(row), columns.size(), rows.end - row, to,
                   to_stride, width, finite);
  }
  return finite.passed();
}

bool copy_straight(const MatrixView& view, const float* data, Range rows, Range columns, float* to, Index to_stride,
                   Index width) {
  FiniteCheck finite;
  for (Index done = 0; done < width;) {
    const Index column = columns.begin + done;
    const Index run = view.in_panels ? std::min(width - done, panel_width - column % panel_width) : width;
    const Index present = std::min(run, columns.end - column);
    const float* from = data + view.offset(rows.begin, column);
    const Index from_stride = view.line_stride(column);
    float* out = to + done;
    for (Index row = rows.begin; row < rows.end; ++row, from += from_stride, out += to_stride) {
      Index i = 0;
      for (; i + lanes <= present; i += lanes) {
        const Vector vector = load(from + i);
        finite.add(vector);
        store(vector, out + i);
      }
      for (; i < run; i += lanes) {
        const Vector vector = load_first(from + i, present - i);
        finite.add(vector);
        store_first(vector, out + i, run - i);
      }
    }
    done += run;
  }
  return finite.passed();
}

}  // namespace

bool copy_block(const MatrixView& view, const float* data, Range rows, Range columns, float* to, Index to_stride,
                Index width) {
  return (view.transposed ? copy_transposed : copy_straight)(view, data, rows, columns, to, to_stride, width);
}

void transpose_block(const float* from, Index from_stride, float* to, Index to_stride, Index rows, Index columns) {
  FiniteCheck unused;
  for (Index row = 0; row < rows; row += lanes) {
    transpose_rows(from + row, from_stride, columns, rows - row, to + row * to_stride, to_stride, columns, unused);
  }
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hayate::cpu {
namespace {

void add_copy(const planner::Conversion& conversion, TaskBuilder& tasks) {
  const auto& [from, to] = conversion;
  const auto bytes = static_cast<Index>(stored_bytes(from));
  if (bytes == 0) return;
  tasks.add({static_cast<double>(bytes) / 16, bytes},
            [bytes, source = from.storage, destination = to.storage](const Frame& frame, Part part) {
              const Range share = part.of(bytes);
              std::memcpy(frame.at<std::byte>(destination) + share.begin, frame.at<std::byte>(source) + share.begin,
                          share.size());
            });
}

}  // namespace

void add_tasks(const planner::Conversion& conversion, TaskBuilder& tasks) {
  if (conversion.from.layout == conversion.to.layout) return add_copy(conversion, tasks);

  const MatrixView to(conversion.to, false);
  const MatrixView from(conversion.from, to.transposed);
  const Panels panels = to.lines;
  const Work work{static_cast<double>(panels.floats()) / 2, panels.count() * panels.strips()};
  tasks.add(work, [=, copy = HAYATE_DISPATCH(copy_block)](const Frame& frame, Part part) {
    auto* data = frame.at<float>(to.storage);
    panels.for_each_piece(part, Direction::forwards, [&](Index panel, Range rows) {
      const Range columns = panels.columns(panel);
      for (Index row = rows.begin; row < rows.end; row += strip) {
        const bool is_finite = copy(from, frame.at<float>(from.storage), {row, std::min(row + strip, rows.end)},
                                    columns, data + to.offset(row, columns.begin), to.line_stride(columns.begin),
                                    to.in_panels ? panels.width(panel) : columns.size());
        if (to.in_panels) *panels.finite_flag(data, panel, row) = is_finite ? 1 : 0;
      }
    });
  });
}

}  // namespace hayate::cpu
#endif
