// Products of row-major matrices that gain nothing from panels: those in float64, and a matrix times a vector.
#include <algorithm>

#include "cpu/kernels/plain_product.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/plain_product.cpp"
#include "cpu/kernels/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

constexpr int height = 4;

// Past the end of `rows`, the last one again.
Index row_at(Index top, int i, Range rows) { return std::min(top + i, rows.end - 1); }

template <class T>
void multiply_vector(const T* a, const T* b, T* c, Index inner, Range rows) {
  const hn::ScalableTag<T> tag;
  constexpr Index step = hn::MaxLanes(tag);
  const Index whole = inner / step * step;
  for (Index top = rows.begin; top < rows.end; top += height) {
    const T* lines[height];
    hn::Vec<decltype(tag)> sums[height];
    for (int i = 0; i < height; ++i) {
      lines[i] = a + row_at(top, i, rows) * inner;
      sums[i] = hn::Zero(tag);
    }
    for (Index k = 0; k < whole; k += step) {
      HAYATE_UNROLL
      for (int i = 0; i < height; ++i)
        sums[i] = hn::MulAdd(hn::LoadU(tag, lines[i] + k), hn::LoadU(tag, b + k), sums[i]);
    }
    for (int i = 0; i < height; ++i) {
      T sum = hn::GetLane(hn::SumOfLanes(tag, sums[i]));
      for (Index k = whole; k < inner; ++k) sum += lines[i][k] * b[k];
      c[row_at(top, i, rows)] = sum;
    }
  }
}

using Doubles = hn::ScalableTag<double>;
constexpr Index double_lanes = hn::MaxLanes(Doubles{});
constexpr int vectors = lanes == 16 ? 4 : 3;
constexpr Index width = vectors * double_lanes;
constexpr Index most_depth = 128;

using Block = double[most_depth][width];
using Tile = double[height][width];

void multiply_tile(const double* const (&lines)[height], Index stride, const Block& block, Index depth, Tile& tile) {
  const Doubles tag;
  hn::Vec<Doubles> sums[height * vectors];
  HAYATE_UNROLL
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (Index k = 0; k < depth; ++k) {
    HAYATE_UNROLL
    for (int i = 0; i < height * vectors; ++i) {
      sums[i] = hn::MulAdd(hn::Set(tag, lines[i / vectors][k * stride]),
                           hn::Load(tag, &block[k][i % vectors * double_lanes]), sums[i]);
    }
  }
  HAYATE_UNROLL
  for (int i = 0; i < height * vectors; ++i) hn::Store(sums[i], tag, &tile[i / vectors][i % vectors * double_lanes]);
}

void pack(const ProductShape& shape, const double* b, Range along, Range columns, Block& block) {
  for (Index k = along.begin; k < along.end; ++k) {
    double* row = block[k - along.begin];
    for (Index j = columns.begin; j < columns.end; ++j) {
      row[j - columns.begin] = b[shape.transpose_b ? j * shape.inner + k : k * shape.columns + j];
    }
    std::fill(row + columns.size(), row + width, 0.0);
  }
}

// A block of B stays in L1 while the rows of A run over it.
void multiply_matrices(const ProductShape& shape, const double* a, const double* b, double* c, Range rows) {
  const Index row_stride = shape.transpose_a ? 1 : shape.inner;
  const Index inner_stride = shape.transpose_a ? shape.rows : 1;
  HWY_ALIGN Block block;
  HWY_ALIGN Tile tile;
  std::fill(c + rows.begin * shape.columns, c + rows.end * shape.columns, 0.0);
  for (Index first = 0; first < shape.inner; first += most_depth) {
    const Range along{first, std::min(first + most_depth, shape.inner)};
    for (Index left = 0; left < shape.columns; left += width) {
      const Range columns{left, std::min(left + width, shape.columns)};
      pack(shape, b, along, columns, block);
      for (Index top = rows.begin; top < rows.end; top += height) {
        const double* lines[height];
        for (int i = 0; i < height; ++i) lines[i] = a + row_at(top, i, rows) * row_stride + first * inner_stride;
        multiply_tile(lines, inner_stride, block, along.size(), tile);
        for (int i = 0; i < height && top + i < rows.end; ++i) {
          double* out = c + (top + i) * shape.columns + left;
          for (Index j = 0; j < columns.size(); ++j) out[j] += tile[i][j];
        }
      }
    }
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hayate::cpu {

void plain_product(const ProductShape& shape, const double* a, const double* b, double* c, Range rows) {
  if (shape.is_rows_by_vector()) return HAYATE_DISPATCH(multiply_vector<double>)(a, b, c, shape.inner, rows);
  HAYATE_DISPATCH(multiply_matrices)(shape, a, b, c, rows);
}

void plain_product(const ProductShape& shape, const float* a, const float* b, float* c, Range rows) {
  HAYATE_DISPATCH(multiply_vector<float>)(a, b, c, shape.inner, rows);
}

}  // namespace hayate::cpu
#endif
