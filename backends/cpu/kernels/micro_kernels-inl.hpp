// The innermost loops of a product: a strip of rows of A times one block of a panel of B, handed from registers to a
// sink. Read once for each instruction set.
#if defined(HAYATE_MICRO_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_MICRO_KERNELS_INL
#undef HAYATE_MICRO_KERNELS_INL
#else
#define HAYATE_MICRO_KERNELS_INL
#endif

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "cpu/kernels/compress.hpp"
#include "cpu/kernels/sparse_forms-inl.hpp"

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

template <int band_height>
struct SparseStrip {
  explicit SparseStrip(Piece& piece)
      : ends(piece.ends.data()), values(piece.values()), row_stride(piece.room), columns(piece.columns()) {}

  const std::uint16_t* ends;
  const float* values;
  Index row_stride;
  const std::uint8_t* columns;
};

// With 32 registers, more sums than the multipliers need save loads.
inline constexpr int dense_sums = lanes == 16 ? 16 : sums_in_flight;

template <int height, int vectors>
HWY_INLINE void clear(Vector (&sums)[height][vectors]) {
  HAYATE_UNROLL
  for (int i = 0; i < height * vectors; ++i) sums[i / vectors][i % vectors] = zeros();
}

template <int height, int vectors>
HWY_INLINE void add_outer_product(Vector (&sums)[height][vectors], const float* a_column, Index a_stride,
                                  const float* b_row) {
  Vector b_vectors[vectors];
  HAYATE_UNROLL
  for (int j = 0; j < vectors; ++j) b_vectors[j] = load(b_row + j * lanes);
  HAYATE_UNROLL
  for (int i = 0; i < height; ++i) {
    const Vector factor = splat(a_column[i * a_stride]);
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) sums[i][j] = hn::MulAdd(factor, b_vectors[j], sums[i][j]);
  }
}

template <int vectors, class Sink>
HWY_INLINE void put_row(Vector (&sums)[vectors], Index offset, Sink& sink) {
  if (sink.earlier != nullptr) {
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) sums[j] = hn::Add(sums[j], load(sink.earlier + offset + j * lanes));
  }
  sink.put(offset, sums);
}

/// c[row, :] = sum over the k where the row's band has an entry of a[row, k] * b[k, :], for `vectors` of columns from
/// `column`.
template <int vectors, int height, class Sink>
HWY_INLINE void multiply_sparse(const SparseStrip<height>& a, Index rows, const Block& b, Index column, Sink& sink) {
  constexpr int at_once = entries_at_once(height);
  constexpr int sets = at_once > 1 ? 2 : 1;
  const float* b_data = b.data + column;
  const Index width = vectors * lanes == panel_width ? panel_width : b.width;
  Index entry = 0;
  for (Index row = 0; row < rows; row += height) {
    Vector sums[sets][height][vectors];
    HAYATE_UNROLL
    for (auto& set : sums) clear(set);
    for (const Index end = a.ends[row / height]; entry < end; entry += at_once) {
      std::uint32_t columns = 0;  // one load for all, since loads are what limits this loop
      std::memcpy(&columns, a.columns + entry, at_once);
      HAYATE_UNROLL
      for (int i = 0; i < at_once; ++i, columns >>= 8) {
        add_outer_product(sums[i % sets], a.values + entry + i, a.row_stride, b_data + (columns & 0xFF) * width);
      }
    }
    HAYATE_UNROLL
    for (int j = 0; j < vectors * (sets - 1); ++j) sums[0][0][j] = hn::Add(sums[0][0][j], sums[sets - 1][0][j]);
    HAYATE_UNROLL
    for (int i = 0; i < height; ++i) {
      if (i == 0 || row + i < rows) put_row(sums[0][i], (row + i) * width + column, sink);
    }
  }
}

/// c[row : row + height, :] = a[row : row + height, :] * b, for `vectors` of columns from `column`.
template <int height, int vectors, class Sink>
HWY_INLINE void multiply_dense_rows(const DenseStrip& a, Index row, const Block& b, Index column, Sink& sink) {
  Vector sums[height][vectors];
  clear(sums);
  const float* a_data = a.data + row * a.row_stride;
  const float* b_row = b.data + column;
  for (Index k = b.depth; k > 0; --k, a_data += a.depth_stride, b_row += b.width) {
    add_outer_product(sums, a_data, a.row_stride, b_row);
  }
  HAYATE_UNROLL
  for (int i = 0; i < height; ++i) put_row(sums[i], (row + i) * b.width + column, sink);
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

// The sink is copied, so that the compiler can keep it in registers across the stores.

template <int height, class Sink>
HWY_NOINLINE void multiply(SparseStrip<height> a, Index rows, Block b, const Sink& shared_sink) {
  Sink sink = shared_sink;
  for_each_span<widest_span>(0, b.width, [&](auto vectors, Index column) HWY_ATTR HAYATE_ALWAYS_INLINE {
    multiply_sparse<vectors()>(a, rows, b, column, sink);
  });
  sink.finish();
}

template <class Sink>
HWY_NOINLINE void multiply(DenseStrip a, Index rows, Block b, const Sink& shared_sink) {
  constexpr int height = 4;
  Sink sink = shared_sink;
  Index row = 0;
  if constexpr (lanes == strip) {
    for (; b.width == lanes && row + sums_in_flight <= rows; row += sums_in_flight) {
      multiply_dense_rows<sums_in_flight, 1>(a, row, b, 0, sink);
    }
  }
  // Eight sums only just hide the multipliers' latency. An update needs the registers that more would take.
  if constexpr (lanes == 8 && Sink::can_spare_registers) {
    if (rows == strip) {
      for (Index column = 0; column < b.width; column += strip) {
        multiply_dense_rows<6, 2>(a, 0, b, column, sink);
        for (const Index top : {6, 11}) multiply_dense_rows<5, 2>(a, top, b, column, sink);
      }
      row = rows;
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
  sink.finish();
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
