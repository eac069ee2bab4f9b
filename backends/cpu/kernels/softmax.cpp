// The softmax family over x[rows, classes].
#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/kernels/kernels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/softmax.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/softmax.inc"

HWY_INLINE Vector load_logits(const float* x, Index count) {
  if (count >= lanes) return load(x);
  return hn::IfThenElse(hn::FirstN(floats, count), load_first(x, count), splat(-infinity));
}

// It may miss a NaN, which the sum of exponentials will not.
HWY_INLINE float greatest(const float* x, Index count) {
  Vector best = splat(-infinity);
  for (Index i = 0; i < count; i += lanes) best = hn::Max(best, load_logits(x + i, count - i));
  return hn::GetLane(hn::MaxOfLanes(floats, best));
}

HWY_INLINE double greatest(const double* x, Index count) {
  double best = -std::numeric_limits<double>::infinity();
  for (Index i = 0; i < count; ++i) best = std::max(best, x[i]);
  return best;
}

// The sum of exp(x - shift), whose terms also go to `terms` unless that is null.
HWY_INLINE float sum_exponentials(const float* x, Index count, float shift, float* terms) {
  constexpr Index chunk = 64 * lanes;  // summed in float32, so short enough to lose little
  double total = 0;
  for (Index start = 0; start < count; start += chunk) {
    Vector sum = zeros();
    for (Index i = start; i < std::min(start + chunk, count); i += lanes) {
      const Vector term = vector_exp(hn::Sub(load_logits(x + i, count - i), splat(shift)));
      if (terms != nullptr) store_first(term, terms + i, count - i);
      sum = hn::Add(sum, term);
    }
    total += hn::GetLane(hn::SumOfLanes(floats, sum));
  }
  return static_cast<float>(total);
}

HWY_INLINE double sum_exponentials(const double* x, Index count, double shift, double* terms) {
  double sum = 0;
  for (Index i = 0; i < count; ++i) {
    const double term = std::exp(x[i] - shift);
    if (terms != nullptr) terms[i] = term;
    sum += term;
  }
  return sum;
}

// out = (x - shift) * scale - offset
HWY_INLINE void rescale(const float* x, float* out, Index count, float shift, float scale, float offset) {
  transform(x, out, count,
            [=](Vector v) HWY_ATTR { return hn::MulSub(hn::Sub(v, splat(shift)), splat(scale), splat(offset)); });
}

HWY_INLINE void rescale(const double* x, double* out, Index count, double shift, double scale, double offset) {
  for (Index i = 0; i < count; ++i) out[i] = (x[i] - shift) * scale - offset;
}

template <bool is_log, class T>
void run_gradients(const planner::Primitive& primitive, Index classes, const Frame& frame, Range rows) {
  constexpr Index width = 2 * lanes;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const T* y = frame.at<T>(primitive.inputs[0].storage) + row * classes;
    const T* g = frame.at<T>(primitive.inputs[1].storage) + row * classes;
    T* out = frame.at<T>(primitive.output.storage) + row * classes;
    if constexpr (is_log) {
      sum_exponentials(y, classes, 0, out);
      y = out;
    }
    double totals[width]{};
    double total = 0;
    const Index whole = classes / width * width;
    for (Index first = 0; first < whole; first += width) {
      for (Index i = 0; i < width; ++i) totals[i] += softmax_term(is_log, y[first + i], g[first + i]);
    }
    for (Index i = 0; i < std::min(whole, width); ++i) total += totals[i];
    for (Index i = whole; i < classes; ++i) total += softmax_term(is_log, y[i], g[i]);
    for (Index i = 0; i < classes; ++i) out[i] = softmax_slope(is_log, y[i], g[i], static_cast<T>(total));
  }
}

template <class T>
void run_rows(const planner::Primitive& primitive, Index classes, const Frame& frame, Range rows) {
  const Op op = primitive.node.op;
  if (op == Op::softmax_backward)
    return (primitive.node.attributes[0] != 0 ? run_gradients<true, T> : run_gradients<false, T>)(primitive, classes,
                                                                                                  frame, rows);
  const std::vector<planner::Operand>& inputs = primitive.inputs;
  const T* logits = frame.at<T>(inputs[0].storage);
  const Index* labels = inputs.size() > 1 ? frame.at<Index>(inputs[1].storage) : nullptr;
  const T* gradient = inputs.size() > 2 ? frame.at<T>(inputs[2].storage) : nullptr;
  T* result = frame.at<T>(primitive.output.storage);

  for (Index row = rows.begin; row < rows.end; ++row) {
    const T* x = logits + row * classes;
    T* out = result + (op == Op::cross_entropy ? row : row * classes);
    const Index label = labels == nullptr ? 0 : labels[row];
    if (label < 0 || label >= classes) {
      frame.raise_fault(op, label, classes);
      if (op == Op::cross_entropy) *out = loss_of_bad_label<T>();
      if (op == Op::cross_entropy_backward) std::fill_n(out, classes, gradient_of_bad_label<T>());
      continue;
    }
    const T shift = greatest(x, classes);
    const bool keeps_terms = op == Op::softmax || op == Op::cross_entropy_backward;
    const T sum = sum_exponentials(x, classes, shift, keeps_terms ? out : nullptr);
    if (op == Op::softmax) {
      rescale(out, out, classes, 0, 1 / sum, 0);
    } else if (op == Op::log_softmax) {
      rescale(x, out, classes, shift, 1, std::log(sum));
    } else if (op == Op::cross_entropy) {
      *out = cross_entropy_of(x[label] - shift, sum);
    } else {
      // NOLINTNEXTLINE(clang-analyzer-core.NullDereference)
      const T at_label = cross_entropy_slope(out[label], sum, true) * gradient[row];
      rescale(out, out, classes, 0, gradient[row] / sum, 0);
      out[label] = at_label;
    }
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hayate::cpu {

void add_softmax_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.output.shape.numel() == 0) return;
  const Shape& shape = primitive.inputs[0].shape;
  const Index rows = shape.product(0, shape.rank() - 1);
  const Index classes = shape.rank() == 0 ? 1 : shape[shape.rank() - 1];
  auto* run = primitive.node.dtype == float32 ? HAYATE_DISPATCH(run_rows<float>) : HAYATE_DISPATCH(run_rows<double>);
  Task& task = tasks.add({static_cast<double>(rows * (60 + classes)), rows},
                         [=](const Frame& frame, Part part) { run(primitive, classes, frame, part.of(rows)); });
  if (primitive.inputs.size() > 1 && primitive.node.op != Op::softmax_backward) task.fault = FaultRole::raises;
}

}  // namespace hayate::cpu
#endif
