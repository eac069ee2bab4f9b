// The inner loop of the larger float32 products. A block makes `height` x 64 sums, 4 or 8 rows of a quad in each
// thread. A slab of the inner dimension is in shared memory while the next waits in registers.
//
// An operand says whether its adjacent elements run along the inner dimension, and fetches four of them.
#pragma once

#include "cuda/kernels/product.cuh"

namespace hayate::cuda {

inline constexpr unsigned tile_width = 64;
inline constexpr unsigned tile_depth = 32;

/// A matrix [outer, inner] in memory.
struct MatrixReader {
  __device__ MatrixReader(const ProductOperand& operand, const float* start, unsigned inner)
      : data(start),
        outers(operand.outer),
        outer_stride(operand.outer_stride),
        inner_stride(operand.inner_stride),
        is_aligned(is_along_inner() ? (outer_stride | inner) % 4 == 0 : (inner_stride | outers) % 4 == 0) {}

  [[nodiscard]] __device__ bool is_along_inner() const { return inner_stride == 1; }

  template <bool aligned>
  [[nodiscard]] __device__ Quad<float> fetch(unsigned outer, unsigned inner, unsigned inner_end) const {
    if (outer >= outers || inner >= inner_end) return {};
    const float* from = data + (outer * outer_stride + inner * inner_stride);
    if (aligned) return *reinterpret_cast<const Quad<float>*>(from);
    const unsigned count = is_along_inner() ? inner_end - inner : outers - outer;
    return quad_of([&](unsigned k) { return k < count ? from[k] : 0.0F; });
  }

  const float* data;
  unsigned outers;
  unsigned outer_stride;
  unsigned inner_stride;
  bool is_aligned;  ///< Whether every quad is whole.
};

/// [inner][outer]. Each four lines have their quads in another order, so that writing down a column uses all the banks.
template <unsigned extent>
struct TileSlab {
  [[nodiscard]] __device__ Quad<float>& at(unsigned inner, unsigned quad) { return quads[inner][quad ^ inner / 4]; }

  Quad<float> quads[tile_depth][extent / 4];
};

template <unsigned extent, class Reader>
class TileLoader {
 public:
  __device__ TileLoader(const Reader& reader, unsigned first_outer) : reader_(reader), first_outer_(first_outer) {}

  __device__ void fetch(unsigned first_inner, unsigned inner_end) {
    reader_.is_aligned ? fetch_as<true>(first_inner, inner_end) : fetch_as<false>(first_inner, inner_end);
  }

  __device__ void put(TileSlab<extent>& slab) const {
    HAYATE_UNROLL
    for (unsigned i = 0; i < count; ++i) {
      if (reader_.is_along_inner()) {
        HAYATE_UNROLL
        for (unsigned k = 0; k < 4; ++k) slab.at(inner_of(i) + k, outer_of(i) / 4).at[outer_of(i) % 4] = held_[i].at[k];
      } else {
        slab.at(inner_of(i), outer_of(i) / 4) = held_[i];
      }
    }
  }

 private:
  static constexpr unsigned count = extent * tile_depth / elements_per_block;

  template <bool aligned>
  __device__ void fetch_as(unsigned first_inner, unsigned inner_end) {
    HAYATE_UNROLL
    for (unsigned i = 0; i < count; ++i) {
      held_[i] = reader_.template fetch<aligned>(first_outer_ + outer_of(i), first_inner + inner_of(i), inner_end);
    }
  }

  [[nodiscard]] __device__ unsigned outer_of(unsigned i) const {
    return reader_.is_along_inner() ? threadIdx.x * 4 / tile_depth + i * (elements_per_block / tile_depth)
                                    : threadIdx.x * 4 % extent;
  }
  [[nodiscard]] __device__ unsigned inner_of(unsigned i) const {
    return reader_.is_along_inner() ? threadIdx.x * 4 % tile_depth
                                    : threadIdx.x * 4 / extent + i * (elements_per_block / extent);
  }

  Reader reader_;
  unsigned first_outer_;
  Quad<float> held_[count]{};
};

/// One thread's sums.
template <unsigned height>
class Tile {
 public:
  static constexpr int rows = height / 16;

  __device__ Tile(unsigned top, unsigned left) : top_(top), left_(left) {}

  template <class A, class B>
  __device__ void multiply(const A& a, const B& b, unsigned begin, unsigned end) {
    struct Slabs {
      TileSlab<height> a;
      TileSlab<tile_width> b;
    };
    static_assert(sizeof(Slabs) <= sizeof(OperandMemory));
    auto& slabs = *reinterpret_cast<Slabs*>(shared_memory<OperandMemory>().bytes);
    TileLoader<height, A> from_a(a, top_);
    TileLoader<tile_width, B> from_b(b, left_);
    // The first turn only fetches, so that there is one copy of that code.
    HAYATE_ROLLED
    for (unsigned next = begin; next < end + tile_depth; next += tile_depth) {
      if (next > begin) {
        from_a.put(slabs.a);
        from_b.put(slabs.b);
        __syncthreads();
      }
      if (next < end) {
        from_a.fetch(next, end);
        from_b.fetch(next, end);
      }
      if (next == begin) continue;
      // Past the end, the slabs hold zeros.
      HAYATE_ROLLED
      for (unsigned first = 0; first < tile_depth && next - tile_depth + first < end; first += 8) {
        HAYATE_UNROLL
        for (unsigned k = 0; k < 8; ++k) add_outer_product(slabs, first + k);
      }
      __syncthreads();
    }
  }

  [[nodiscard]] __device__ unsigned column() const { return left_ + 4 * column_quad(); }

  /// Where each of its quads lies in a row-major result.
  __device__ void place(unsigned result_rows, unsigned result_columns, Elements (&elements)[rows]) const {
    HAYATE_UNROLL
    for (int i = 0; i < rows; ++i) {
      const unsigned row = top_ + i / 4 * 64 + 4 * row_quad() + i % 4;
      const bool is_inside = row < result_rows && column() < result_columns;
      elements[i] = is_inside ? Elements{row * result_columns + column(), static_cast<int>(result_columns - column())}
                              : Elements{};
    }
  }

  __device__ void store(float* result, const Elements (&elements)[rows]) const {
    HAYATE_UNROLL
    for (int i = 0; i < rows; ++i) store_quad(sums[i], result + elements[i].first, elements[i].count);
  }

  Quad<float> sums[rows]{};

 private:
  // A warp takes 4 x 8 quads, and neighbouring threads share each of their loads, which halves shared memory's work.
  static __device__ unsigned row_quad() { return threadIdx.x / 64 * 4 + threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2; }
  static __device__ unsigned column_quad() { return threadIdx.x / 32 % 2 * 8 + threadIdx.x / 2 % 8; }

  template <class Slabs>
  __device__ void add_outer_product(Slabs& slabs, unsigned inner) {
    const Quad<float> y = slabs.b.at(inner, column_quad());
    HAYATE_UNROLL
    for (int half = 0; half < rows / 4; ++half) {
      const Quad<float> x = slabs.a.at(inner, half * 16 + row_quad());
      HAYATE_UNROLL
      for (int i = 0; i < 16; ++i) sums[half * 4 + i / 4].at[i % 4] += x.at[i / 4] * y.at[i % 4];
    }
  }

  unsigned top_;
  unsigned left_;
};

/// How the blocks of a task divide `batches` products among them: by tiles, and if those are few, by depth.
struct Tiling {
  struct Place {
    unsigned batch, part, top, left, begin, end;
  };

  static Tiling of(Index batches, Index rows, Index columns, Index inner, unsigned height, int multiprocessors) {
    const Index tiles = batches * divide_up(rows, height) * divide_up(columns, tile_width);
    const Index wanted_parts = std::max<Index>(Index{heavy_blocks_per_multiprocessor} * multiprocessors / tiles, 1);
    const Index part_depth = tile_depth * std::max<Index>(divide_up(inner, tile_depth * wanted_parts), 2);
    return {Divisor::of(divide_up(columns, tile_width)),
            Divisor::of(divide_up(rows, height)),
            Divisor::of(batches),
            height,
            static_cast<unsigned>(inner),
            static_cast<unsigned>(part_depth)};
  }

  [[nodiscard]] Index parts() const { return divide_up(inner, part_depth); }
  [[nodiscard]] Index blocks() const { return parts() * batches.value * down.value * across.value; }

  [[nodiscard]] __device__ Place place_of(const Block& block) const {
    const auto [line, column] = across.divide(block.index());
    const auto [product, row] = down.divide(line);
    const auto [part, batch] = batches.divide(product);
    const unsigned begin = part * part_depth;
    return {
        batch, part, row * height, column * tile_width, begin, inner - begin < part_depth ? inner : begin + part_depth};
  }

  Divisor across, down, batches;
  unsigned height, inner, part_depth;
};

}  // namespace hayate::cuda
