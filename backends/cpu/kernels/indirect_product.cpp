// A block of B stays in L1 while all the rows of A run over it, as many at a time as leave their sums in registers.
#include <algorithm>
#include <array>
#include <utility>

#include "cpu/kernels/panels.hpp"
#include "cpu/lookahead.hpp"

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
  [[nodiscard]] float* row_of_c(int i) const { return c + places[i] * c_stride; }

  const float* a;
  const int* rows;
  const int* columns;
  Index depth;
  const float* b;
  Index b_stride;
  float* c;
  Index c_stride;
  const int* places;
  Index last_lanes;  // in the last vector
  bool adds;
  const float* bias;
  const float* upcoming;
};

constexpr int in_order[most_rows] = {0, 1, 2, 3, 4, 5, 6, 7};
constexpr float no_bias[panel_width]{};

template <int height, int vectors>
void multiply_tile(const Tile& tile) {
  const Index last_lanes = tile.last_lanes;
  const auto load_vector = [&](const float* row, int j) HWY_ATTR HAYATE_ALWAYS_INLINE {
    return j + 1 < vectors ? load(row + j * lanes) : load_first(row + j * lanes, last_lanes);
  };
  const float* a[height];
  Vector sums[height][vectors];
  HAYATE_UNROLL
  for (int i = 0; i < height; ++i) {
    a[i] = tile.a + tile.rows[i];
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) {
      sums[i][j] = i == 0 ? load_vector(tile.bias, j) : sums[0][j];
      if (j * lanes % strip == 0) __builtin_prefetch(tile.row_of_c(i) + j * lanes, 1);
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
  const Tile own = tile;  // a copy, which the stores cannot alias
  if (own.adds) {
    HAYATE_UNROLL
    for (int i = 0; i < height; ++i) {
      HAYATE_UNROLL
      for (int j = 0; j < vectors; ++j) sums[i][j] = hn::Add(sums[i][j], load_vector(own.row_of_c(i), j));
    }
  }
  HAYATE_UNROLL
  for (int i = 0; i < height; ++i) {
    float* c = own.row_of_c(i);
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) store_first(sums[i][j], c + j * lanes, j + 1 < vectors ? lanes : last_lanes);
  }
}

template <int... places>
constexpr auto table_of(std::integer_sequence<int, places...> /*all*/) {
  return std::array{
      &multiply_tile<std::min(places % most_rows + 1, rows_for(places / most_rows + 1)), places / most_rows + 1>...};
}
constexpr auto tile_kernels = table_of(std::make_integer_sequence<int, most_vectors * most_rows>{});

}  // namespace

void multiply(const IndirectProduct& product, Lookahead& lookahead) {
  const Index depth = std::ssize(product.columns);
  const auto height = static_cast<int>(product.rows.size());
  if (height == 0) return;
  const auto blocks = static_cast<int>(std::max<Index>(divide_up(depth, most_depth), 1));
  for (int block = 0; block < blocks; ++block) {
    const Range along = Part{block, blocks}.of(depth);
    for (Index column = 0; column < product.width; column += most_vectors * lanes) {
      const Index width = std::min(most_vectors * lanes, product.width - column);
      const Index vectors = divide_up(width, lanes);
      const bool adds = product.adds || block > 0;
      Tile tile{.a = product.a,
                .rows = product.rows.data(),
                .columns = product.columns.data() + along.begin,
                .depth = along.size(),
                .b = product.b + along.begin * product.b_stride + column,
                .b_stride = product.b_stride,
                .c = product.c + column,
                .c_stride = product.c_stride,
                .places = product.places == nullptr ? in_order : product.places,
                .last_lanes = width - (vectors - 1) * lanes,
                .adds = adds,
                .bias = adds || product.bias == nullptr ? no_bias : product.bias + column,
                .upcoming = nullptr};
      // The tiles' heights differ by one at most, so that none is too short to keep the multipliers busy.
      const auto tiles = static_cast<int>(divide_up(height, rows_for(vectors)));
      const auto [shorter, taller_tiles] = std::pair(height / tiles, height % tiles);
      // The first tiles each fetch a line of every row of what follows this block of B.
      const float* next_block = tile.b + along.size() * product.b_stride;
      for (int line = 0; line < tiles; ++line) {
        const int rows = line < taller_tiles ? shorter + 1 : shorter;
        tile.upcoming = line * strip < vectors * lanes ? next_block + line * strip : tile.b;
        lookahead.advance(rows * vectors * along.size() / 2);
        tile_kernels[(vectors - 1) * most_rows + rows - 1](tile);
        tile.rows += rows;
        if (product.places == nullptr) {
          tile.c += rows * tile.c_stride;
        } else {
          tile.places += rows;
        }
      }
    }
  }
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
