// The innermost loops of a product: a strip of rows of A times one block of a panel of B, handed from registers to a
// sink. Read once for each instruction set.
#if defined(HAYATE_MICRO_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_MICRO_KERNELS_INL
#undef HAYATE_MICRO_KERNELS_INL
#else
#define HAYATE_MICRO_KERNELS_INL
#endif

#include <algorithm>
#include <type_traits>

#include "cpu/kernels/compress.hpp"
#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

/// B[depth, width], with adjacent rows.
struct Block {
  const float* data;
  Index depth;
  Index width;
};

struct DenseStrip {
  const float* data;
  Index row_stride;
  Index depth_stride;
};

struct SparseStrip {
  const std::uint16_t* ends;
  const float* values;
  const std::uint8_t* columns;
};

// Two multipliers with a latency of four need eight sums in flight. With 32 registers, twice that saves loads.
inline constexpr int sums_in_flight = 8;
inline constexpr int dense_sums = lanes == 16 ? 16 : 8;

/// c[row, :] = sum over the k where a[row, k] != 0 of a[row, k] * b[k, :], for `vectors` of columns from `column`.
/// Entries are taken in pairs, into separate sums where the columns alone give too few.
template <int vectors, class Sink>
HWY_INLINE void multiply_sparse(const SparseStrip& a, Index rows, const Block& b, Index column, Sink& sink) {
  constexpr int sets = vectors < sums_in_flight ? 2 : 1;
  const float* b_data = b.data + column;
  const Index width = b.width;
  const auto [ends, values, columns] = a;
  Index entry = 0;
  for (Index row = 0; row < rows; ++row) {
    Vector sums[sets][vectors];
    HAYATE_UNROLL
    for (int i = 0; i < sets * vectors; ++i) sums[i / vectors][i % vectors] = zeros();
    for (const Index end = ends[row]; entry < end; entry += 2) {
      HAYATE_UNROLL
      for (int i = 0; i < 2; ++i) {
        const Vector factor = splat(values[entry + i]);
        const float* b_row = b_data + columns[entry + i] * width;
        HAYATE_UNROLL
        for (int j = 0; j < vectors; ++j) {
          sums[i % sets][j] = hn::MulAdd(factor, load(b_row + j * lanes), sums[i % sets][j]);
        }
      }
    }
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) {
      sink.put(row * width + column + j * lanes, sets == 1 ? sums[0][j] : hn::Add(sums[0][j], sums[sets - 1][j]));
    }
  }
}

/// c[row : row + height, :] = a[row : row + height, :] * b, for `vectors` of columns from `column`.
template <int height, int vectors, class Sink>
HWY_INLINE void multiply_dense_rows(const DenseStrip& a, Index row, const Block& b, Index column, Sink& sink) {
  Vector sums[height][vectors];
  HAYATE_UNROLL
  for (int i = 0; i < height * vectors; ++i) sums[i / vectors][i % vectors] = zeros();
  const float* a_data = a.data + row * a.row_stride;
  const float* b_row = b.data + column;
  for (Index k = b.depth; k > 0; --k, a_data += a.depth_stride, b_row += b.width) {
    Vector b_vectors[vectors];
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) b_vectors[j] = load(b_row + j * lanes);
    HAYATE_UNROLL
    for (int i = 0; i < height; ++i) {
      const Vector factor = splat(a_data[i * a.row_stride]);
      HAYATE_UNROLL
      for (int j = 0; j < vectors; ++j) sums[i][j] = hn::MulAdd(factor, b_vectors[j], sums[i][j]);
    }
  }
  HAYATE_UNROLL
  for (int i = 0; i < height * vectors; ++i) {
    sink.put((row + i / vectors) * b.width + column + i % vectors * lanes, sums[i / vectors][i % vectors]);
  }
}

/// Covers a block's width from `column` with calls of `visit(count of vectors, column)`, the widest first.
template <int vectors, class Visit>
HWY_INLINE void for_each_span(Index column, Index width, Visit visit) {
  for (; column + vectors * lanes <= width; column += vectors * lanes) {
    visit(std::integral_constant<int, vectors>{}, column);
  }
  constexpr int narrower = vectors - std::min<int>(strip / lanes, vectors);
  if constexpr (narrower > 0) for_each_span<narrower>(column, width, visit);
}

inline constexpr int widest_span = std::min<int>(sums_in_flight, panel_width / lanes);

// The sink is copied in and out, so that the compiler can keep it in registers across the stores.

template <class Sink>
HWY_NOINLINE void multiply(SparseStrip a, Index rows, Block b, Sink& shared_sink) {
  Sink sink = shared_sink;
  for_each_span<widest_span>(0, b.width, [&](auto vectors, Index column) HWY_ATTR HAYATE_ALWAYS_INLINE {
    multiply_sparse<vectors()>(a, rows, b, column, sink);
  });
  shared_sink = sink;
}

template <class Sink>
HWY_NOINLINE void multiply(DenseStrip a, Index rows, Block b, Sink& shared_sink) {
  constexpr int height = 4;
  Sink sink = shared_sink;
  Index row = 0;
  if constexpr (lanes == strip) {
    for (; b.width == lanes && row + sums_in_flight <= rows; row += sums_in_flight) {
      multiply_dense_rows<sums_in_flight, 1>(a, row, b, 0, sink);
    }
  }
  for (; row + height <= rows; row += height) {
    for_each_span<dense_sums / height>(0, b.width, [&](auto vectors, Index column) HWY_ATTR HAYATE_ALWAYS_INLINE {
      multiply_dense_rows<height, vectors()>(a, row, b, column, sink);
    });
  }
  for (; row < rows; ++row) {
    for_each_span<widest_span>(0, b.width, [&](auto vectors, Index column) HWY_ATTR HAYATE_ALWAYS_INLINE {
      multiply_dense_rows<1, vectors()>(a, row, b, column, sink);
    });
  }
  shared_sink = sink;
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
