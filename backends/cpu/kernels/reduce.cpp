// out[outer, inner] from in[outer, count, inner].
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/reduce.cpp"
#include "cpu/kernels/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/elementwise.inc"
#include "formulas/reduce.inc"

// How many results, or running totals of one result, a loop carries at once.
constexpr Index width = panel_width;

struct Extent {
  Index outer;
  Index count;
  Index inner;
  bool in_panels = false;

  [[nodiscard]] Index spans() const { return divide_up(inner, width); }
};

// totals[i] takes in[row * stride + i] of every row.
template <Op op, class T, class Sum>
HWY_INLINE void fold_rows(const T* in, Index rows, Index stride, Index columns, Sum* HWY_RESTRICT totals) {
  for (Index i = 0; i < columns; ++i) totals[i] = identity<op, Sum>();
  for (Index row = 0; row < rows; ++row, in += stride) {
    for (Index i = 0; i < columns; ++i) totals[i] = binary<op, Sum>(totals[i], in[i]);
  }
}

// Of whole rows of `width`, with the totals in registers to the end, which compilers do not manage.
template <Op op>
HWY_INLINE Total<op, float> fold_floats(const float* in, Index rows) {
  using Sum = Total<op, float>;
  const hn::ScalableTag<Sum> tag;
  constexpr Index step = hn::MaxLanes(tag);
  const auto merge = [](auto a, auto b) HWY_ATTR {
    if constexpr (op == Op::add) return hn::Add(a, b);
    if constexpr (op != Op::add) return op == Op::maximum ? hn::Max(a, b) : hn::Min(a, b);
  };
  constexpr int chains = 4;
  hn::Vec<decltype(tag)> totals[chains];
  for (auto& total : totals) total = hn::Set(tag, identity<op, Sum>());
  auto has_nan = hn::FirstN(tag, 0);
  for (const float* end = in + rows * width; in < end; in += chains * step) {
    HAYATE_UNROLL
    for (int i = 0; i < chains; ++i) {
      const auto next = hn::LoadU(hn::Rebind<float, decltype(tag)>{}, in + i * step);
      if constexpr (op == Op::add) {
        totals[i] = merge(totals[i], hn::PromoteTo(tag, next));
      } else {
        totals[i] = merge(totals[i], next);
        has_nan = hn::Or(has_nan, hn::IsNaN(next));
      }
    }
  }
  const auto all = merge(merge(totals[0], totals[1]), merge(totals[2], totals[3]));
  if constexpr (op == Op::add) return hn::GetLane(hn::SumOfLanes(tag, all));
  if (!hn::AllFalse(tag, has_nan)) return std::numeric_limits<Sum>::quiet_NaN();
  return hn::GetLane(op == Op::maximum ? hn::MaxOfLanes(tag, all) : hn::MinOfLanes(tag, all));
}

template <Op op, class T>
HWY_INLINE Total<op, T> fold_line(const T* in, Index count) {
  using Sum = Total<op, T>;
  Sum total = identity<op, Sum>();
  const Index rows = count / width;
  if constexpr (std::is_same_v<T, float>) {
    if (rows > 0) total = fold_floats<op>(in, rows);
  } else if (rows > 0) {
    Sum totals[width];
    fold_rows<op>(in, rows, width, width, totals);
    HAYATE_UNROLL
    for (Index half = width / 2; half > 0; half /= 2) {
      for (Index i = 0; i < half; ++i) totals[i] = binary<op>(totals[i], totals[half + i]);
    }
    total = totals[0];
  }
  for (Index i = rows * width; i < count; ++i) total = binary<op, Sum>(total, in[i]);
  return total;
}

// Reduces over `along` only, for the spans of results in `share`.
template <Op op, class T, class Out>
void fold(const Extent& extent, const T* in, Out* out, Range along, Range share) {
  const auto [outer, count, inner, in_panels] = extent;
  if (inner == 1) {
    for (Index i = share.begin; i < share.end; ++i) {
      out[i] = static_cast<Out>(fold_line<op>(in + i * count + along.begin, along.size()));
    }
    return;
  }
  for (Index span = share.begin; span < share.end; ++span) {
    const Index plane = span / extent.spans();
    const Index column = span % extent.spans() * width;
    const Index columns = std::min(width, inner - column);
    const Index stride = in_panels ? Panels(count, inner).width(span) : inner;
    const T* first = in + (in_panels ? column * count : plane * count * inner + column) + along.begin * stride;
    Total<op, T> totals[width];
    if (columns == width) {
      fold_rows<op>(first, along.size(), stride, width, totals);  // a constant width keeps the totals in registers
    } else {
      fold_rows<op>(first, along.size(), stride, columns, totals);
    }
    for (Index i = 0; i < columns; ++i) out[plane * inner + column + i] = static_cast<Out>(totals[i]);
  }
}

// As locate(), for one line: a pass for the best value and a pass for its place, both in vectors.
template <Op op>
HWY_INLINE Index locate_in_line(const float* line, Index count) {
  const Vector worst = splat(identity<op, float>());
  const auto part_at = [&](Index i) HWY_ATTR {
    return i + lanes <= count ? load(line + i)
                              : hn::IfThenElse(hn::FirstN(floats, count - i), load_first(line + i, count - i), worst);
  };
  Vector best = worst;
  for (Index i = 0; i < count; i += lanes) {
    const Vector part = part_at(i);
    if (const auto nan = hn::FindFirstTrue(floats, hn::IsNaN(part)); nan >= 0) return i + nan;
    best = op == Op::maximum ? hn::Max(best, part) : hn::Min(best, part);
  }
  best = op == Op::maximum ? hn::MaxOfLanes(floats, best) : hn::MinOfLanes(floats, best);
  for (Index i = 0;; i += lanes) {
    if (const auto lane = hn::FindFirstTrue(floats, hn::Eq(part_at(i), best)); lane >= 0) return i + lane;
  }
}

// The first place of the greatest or least element, or of a NaN.
template <Op op, class T>
void locate(const Extent& extent, const T* in, std::int64_t* out, Range share) {
  const auto [outer, count, inner, in_panels] = extent;
  if constexpr (std::is_same_v<T, float>) {
    if (inner == 1) {
      for (Index i = share.begin; i < share.end; ++i) out[i] = locate_in_line<op>(in + i * count, count);
      return;
    }
  }
  for (Index span = share.begin; span < share.end; ++span) {
    const Index plane = span / extent.spans();
    const Index column = span % extent.spans() * width;
    const Index columns = std::min(width, inner - column);
    const T* row = in + plane * count * inner + column;
    T best[width];
    std::int32_t places[width]{};
    std::copy_n(row, columns, best);
    for (std::int32_t place = 1; place < count; ++place) {
      row += inner;
      for (Index i = 0; i < columns; ++i) {
        const bool is_better = displaces<op>(row[i], best[i]);
        best[i] = is_better ? row[i] : best[i];
        places[i] = is_better ? place : places[i];
      }
    }
    std::copy_n(places, columns, out + plane * inner + column);
  }
}

template <Op op, class T>
void add_locate(const Extent& extent, StorageId in, StorageId out, TaskBuilder& tasks) {
  const Index results = extent.outer * extent.inner;
  const Index spans = extent.outer * extent.spans();
  tasks.add({2.0 * static_cast<double>(results * extent.count), spans}, [=](const Frame& frame, Part part) {
    locate<op>(extent, frame.at<T>(in), frame.at<std::int64_t>(out), part.of(spans));
  });
}

template <Op op, class T>
void add_fold(const Extent& extent, StorageId in, StorageId out, TaskBuilder& tasks) {
  using Sum = Total<op, T>;
  using Out = std::conditional_t<std::is_integral_v<T>, Sum, T>;
  const Index results = extent.outer * extent.inner;
  const Index spans = extent.outer * extent.spans();
  const double cycles = static_cast<double>(results * extent.count) / 4;
  const int parts = tasks.parts_for({cycles, std::max(spans, extent.count)});
  if (spans >= parts) {
    const bool keeps_columns = extent.outer == 1;
    const Work work{cycles, spans, keeps_columns ? tasks.column_parts(in) : 1};
    const Task& task = tasks.add(work, [=](const Frame& frame, Part part) {
      fold<op>(extent, frame.at<T>(in), frame.at<Out>(out), {0, extent.count}, part.of(spans));
    });
    if (keeps_columns) tasks.note_split_by_columns(task);
    return;
  }

  // Too few results to share out, so each thread reduces a part of every one.
  const StorageId partial = tasks.scratch(parts * results * sizeof(Sum));
  tasks
      .add(parts,
           [=](const Frame& frame, Part part) {
             fold<op>(extent, frame.at<T>(in), frame.at<Sum>(partial) + part.index * results, part.of(extent.count),
                      {0, spans});
           })
      .writes = {partial};
  tasks
      .add(1,
           [=](const Frame& frame, Part) {
             const Extent partials{1, parts, results};
             fold<op>(partials, frame.at<Sum>(partial), frame.at<Out>(out), {0, parts}, {0, partials.spans()});
           })
      .reads = {partial};
}

void add_reduction(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const planner::Operand& input = primitive.inputs[0];
  const int first = primitive.node.attributes[0];
  const int last = primitive.node.attributes[1];
  const Extent extent{input.shape.product(0, first), input.shape.product(first, last),
                      input.shape.product(last, input.shape.rank()), input.layout == planner::activation_panels};
  if (extent.outer * extent.inner == 0) return;
  with_storage_type(input.dtype, [&]<class T>(T) {
    const Op op = primitive.node.op;
    const auto add = op == Op::sum      ? add_fold<Op::add, T>
                     : op == Op::amax   ? add_fold<Op::maximum, T>
                     : op == Op::amin   ? add_fold<Op::minimum, T>
                     : op == Op::argmax ? add_locate<Op::maximum, T>
                                        : add_locate<Op::minimum, T>;
    add(extent, input.storage, primitive.output.storage, tasks);
  });
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void hayate::cpu::add_reduce_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  HAYATE_DISPATCH(add_reduction)(primitive, tasks);
}
#endif
