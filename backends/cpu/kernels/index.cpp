// Between whole[outer, size, inner] and picked[outer, count, inner], through index[count].
#include <algorithm>
#include <cstring>

#include "cpu/allocator.hpp"
#include "cpu/kernels/kernels.hpp"

namespace hayate::cpu {
namespace {

struct Extent {
  Extent(const Shape& whole, const Shape& picked, int dim)
      : outer(whole.product(0, dim)),
        size(whole[dim]),
        count(picked[dim]),
        inner(whole.product(dim + 1, whole.rank())) {}

  [[nodiscard]] bool accepts(Index place, const Frame& frame) const {
    const bool is_inside = place >= 0 && place < size;
    if (!is_inside) frame.raise_fault(Op::index_select, place, size);
    return is_inside;
  }

  Index outer;
  Index size;
  Index count;
  Index inner;
};

// Shuffled samples come from main memory, one miss after another unless they are asked for early.
template <class T>
void prefetch_slice(const Extent& extent, const T* plane, Index place) {
  constexpr Index most_bytes = 1024;  // the processor follows a longer slice by itself
  if (place < 0 || place >= extent.size) return;
  const auto* slice = reinterpret_cast<const char*>(plane + place * extent.inner);
  const Index bytes = std::min<Index>(extent.inner * sizeof(T), most_bytes);
  prefetch(slice, bytes);
  __builtin_prefetch(slice + bytes - 1);
}

// What a look through the index shows, so that the planes of single elements need not each check it.
struct Pattern {
  Pattern(const Extent& extent, const Index* index) {
    for (Index i = 0; i < extent.count; ++i) {
      is_inside = is_inside && index[i] >= 0 && index[i] < extent.size;
      is_one_run = is_inside && is_one_run && index[i] == index[0] + i;
    }
  }

  bool is_inside = true;
  bool is_one_run = true;
};

template <class T>
void select_columns(const Extent& extent, const T* whole, const Index* index, T* __restrict picked, Range planes) {
  for (Index plane = planes.begin; plane < planes.end; ++plane) {
    const T* from = whole + plane * extent.size;
    T* to = picked + plane * extent.count;
    for (Index i = 0, count = extent.count; i < count; ++i) to[i] = from[index[i]];
  }
}

template <class T>
void add_into_columns(const Extent& extent, T* __restrict whole, const Index* index, const T* picked, Range planes,
                      bool is_one_run) {
  for (Index plane = planes.begin; plane < planes.end; ++plane) {
    const T* from = picked + plane * extent.count;
    T* to = whole + plane * extent.size;
    const Range run = is_one_run && extent.count > 0 ? Range{index[0], index[0] + extent.count} : Range{};
    std::fill(to, to + run.begin, T{});
    std::copy_n(from, run.size(), to + run.begin);
    std::fill(to + run.end, to + extent.size, T{});
    for (Index i = run.size(), count = extent.count; i < count; ++i) to[index[i]] += from[i];
  }
}

template <class T>
void select(const Extent& extent, const T* whole, const Index* index, T* picked, Range share, const Frame& frame) {
  constexpr Index ahead = 8;
  const Index inner = extent.inner;
  while (share.size() > 0) {
    const Index plane = share.begin / extent.count;
    const Range places{share.begin - plane * extent.count, std::min(share.end - plane * extent.count, extent.count)};
    const T* from = whole + plane * extent.size * inner;
    T* to = picked + share.begin * inner;
    Index prefetched = places.begin;
    for (Index i = places.begin; i < places.end; ++i, to += inner) {
      while (inner > 1 && prefetched < std::min(i + ahead, places.end))
        prefetch_slice(extent, from, index[prefetched++]);
      if (!extent.accepts(index[i], frame)) {
        std::fill_n(to, inner, T{});
      } else if (inner == 1) {
        *to = from[index[i]];
      } else {
        std::copy_n(from + index[i] * inner, inner, to);
      }
    }
    share.begin += places.size();
  }
}

// A thread owns a share of the whole's slices, so repeated indices add up in order and without races.
template <class T>
void add_into(const Extent& extent, T* whole, const Index* index, const T* picked, Range share, const Frame& frame) {
  const Index inner = extent.inner;
  std::fill(whole + share.begin * inner, whole + share.end * inner, T{});
  for (Index plane = share.begin / extent.size; plane * extent.size < share.end; ++plane) {
    for (Index i = 0; i < extent.count; ++i) {
      if (!extent.accepts(index[i], frame)) continue;
      const Index slice = plane * extent.size + index[i];
      if (slice < share.begin || slice >= share.end) continue;
      const T* from = picked + (plane * extent.count + i) * inner;
      for (Index j = 0; j < inner; ++j) whole[slice * inner + j] += from[j];
    }
  }
}

}  // namespace

void add_index_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const planner::Operand& output = primitive.output;
  if (output.shape.numel() == 0) return;
  const bool selects = primitive.node.op == Op::index_select;
  const Shape& input_shape = primitive.inputs[0].shape;
  const Extent extent(selects ? input_shape : output.shape, selects ? output.shape : input_shape,
                      primitive.node.attributes[0]);
  const Index slices = extent.outer * (selects ? extent.count : extent.size);
  const double cycles = static_cast<double>(output.shape.numel() * size_of(output.dtype)) / 4;
  const bool has_start = primitive.node.attributes[1] != 0;
  const int first_scalar = primitive.node.first_scalar;

  with_storage_type(output.dtype, [&]<class T>(T) {
    const auto run = [=, in = primitive.inputs[0].storage, index = primitive.inputs[1].storage, out = output.storage](
                         const Frame& frame, Part part) {
      const Index* places =
          frame.at<Index>(index) + (selects && has_start ? frame.scalars(first_scalar)->integer() : 0);
      // Every part sees the same index, so all take the same way.
      if (extent.inner == 1 && extent.outer >= 8) {
        if (const Pattern pattern(extent, places); pattern.is_inside) {
          const Range planes = part.of(extent.outer);
          if (selects) return select_columns(extent, frame.at<T>(in), places, frame.at<T>(out), planes);
          return add_into_columns(extent, frame.at<T>(out), places, frame.at<T>(in), planes, pattern.is_one_run);
        }
      }
      if (selects) return select(extent, frame.at<T>(in), places, frame.at<T>(out), part.of(slices), frame);
      add_into(extent, frame.at<T>(out), places, frame.at<T>(in), part.of(slices), frame);
    };
    tasks.add({cycles, slices}, run).fault = FaultRole::raises;
  });
}

}  // namespace hayate::cpu
