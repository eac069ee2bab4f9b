// A block of B stays in L1 while all the rows of A run over it, as many at a time as leave their sums in registers.
#include <algorithm>
#include <array>
#include <utility>

#include "cpu/kernels/panels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/indirect_product.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/indirect_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

constexpr int most_vectors = lanes == 16 ? 4 : 2;
constexpr int most_rows = 8;
constexpr Index most_depth = lanes == 16 ? 128 : 96;

constexpr int rows_for(Index vectors) { return vectors > most_vectors / 2 ? 6 : most_rows; }

struct Tile {
  const float* a;
  const int* rows;
  const int* columns;
  Index depth;
  const float* b;
  Index b_stride;
  float* c;
  Index c_stride;
  bool adds;
  const float* upcoming;
};

template <int height, int vectors>
void multiply_tile(const Tile& tile) {
  const float* a[height];
  Vector sums[height][vectors];
  HAYATE_UNROLL
  for (int i = 0; i < height; ++i) {
    a[i] = tile.a + tile.rows[i];
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) {
      sums[i][j] = zeros();
      __builtin_prefetch(tile.c + i * tile.c_stride + j * lanes, 1);
    }
  }
  const float* b = tile.b;
  const Index ahead = tile.upcoming - b;
  for (const int column : std::span(tile.columns, tile.depth)) {
    Vector b_vectors[vectors];
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) b_vectors[j] = load(b + j * lanes);
    __builtin_prefetch(b + ahead, 0, 2);
    b += tile.b_stride;
    HAYATE_UNROLL
    for (int i = 0; i < height; ++i) {
      const Vector factor = splat(a[i][column]);
      HAYATE_UNROLL
      for (int j = 0; j < vectors; ++j) sums[i][j] = hn::MulAdd(factor, b_vectors[j], sums[i][j]);
    }
  }
  float* c = tile.c;
  const Index c_stride = tile.c_stride;
  const bool adds = tile.adds;
  HAYATE_UNROLL
  for (int i = 0; i < height; ++i, c += c_stride) {
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j)
      store(adds ? hn::Add(sums[i][j], load(c + j * lanes)) : sums[i][j], c + j * lanes);
  }
}

template <int... places>
constexpr auto table_of(std::integer_sequence<int, places...> /*all*/) {
  return std::array{
      &multiply_tile<std::min(places % most_rows + 1, rows_for(places / most_rows + 1)), places / most_rows + 1>...};
}
constexpr auto tile_kernels = table_of(std::make_integer_sequence<int, most_vectors * most_rows>{});

}  // namespace

void multiply(const IndirectProduct& product) {
  const Index depth = std::ssize(product.columns);
  const auto height = static_cast<int>(product.rows.size());
  const auto blocks = static_cast<int>(std::max<Index>(divide_up(depth, most_depth), 1));
  for (int block = 0; block < blocks; ++block) {
    const Range along = Part{block, blocks}.of(depth);
    for (Index column = 0; column < product.width; column += most_vectors * lanes) {
      const Index vectors = std::min<Index>(most_vectors, (product.width - column) / lanes);
      Tile tile{product.a,
                product.rows.data(),
                product.columns.data() + along.begin,
                along.size(),
                product.b + along.begin * product.b_stride + column,
                product.b_stride,
                product.c + column,
                product.c_stride,
                product.adds || block > 0,
                nullptr};
      // The tiles' heights differ by one at most, so that none is too short to keep the multipliers busy.
      int left = height;
      const float* next_block = tile.b + along.size() * product.b_stride;
      for (int tiles = static_cast<int>(divide_up(height, rows_for(vectors))), line = 0; tiles > 0; --tiles, ++line) {
        const int rows = (left + tiles - 1) / tiles;
        tile.upcoming = line * strip < vectors * lanes ? next_block + line * strip : tile.b;
        tile_kernels[(vectors - 1) * most_rows + rows - 1](tile);
        tile.rows += rows;
        tile.c += rows * tile.c_stride;
        left -= rows;
      }
    }
  }
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
