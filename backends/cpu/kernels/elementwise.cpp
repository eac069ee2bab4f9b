#include "cpu/kernels/elementwise.hpp"

#include <cmath>
#include <cstring>
#include <stdexcept>
#include <type_traits>

#define HWY_TARGET_INCLUDE "cpu/kernels/elementwise.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"
#include "cpu/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/elementwise.inc"

// Plain loops over the shared formulas, which the compiler vectorises for each instruction set.

template <Op op, class T>
void unary_loop(void* HWY_RESTRICT out, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
  HAYATE_OVERLAPPED
  for (Index i = 0; i < count; ++i) static_cast<T*>(out)[i] = static_cast<T>(unary<op>(static_cast<const T*>(a)[i]));
}

template <Op op, class T>
void binary_loop(void* HWY_RESTRICT out, const void* a, const void* b, const void* /*c*/, Index count) {
  using Result = std::conditional_t<std::is_same_v<decltype(binary<op>(T{}, T{})), bool>, std::uint8_t, T>;
  HAYATE_OVERLAPPED
  for (Index i = 0; i < count; ++i) {
    static_cast<Result*>(out)[i] = binary<op>(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
  }
}

template <class T>
void where_loop(void* HWY_RESTRICT out, const void* condition, const void* a, const void* b, Index count) {
  for (Index i = 0; i < count; ++i) {
    const T if_true = static_cast<const T*>(a)[i];
    const T if_false = static_cast<const T*>(b)[i];
    static_cast<T*>(out)[i] = static_cast<const std::uint8_t*>(condition)[i] != 0 ? if_true : if_false;
  }
}

template <class To, class From>
void cast_loop(void* HWY_RESTRICT out, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
  using Stored = std::conditional_t<std::is_same_v<To, bool>, std::uint8_t, To>;
  HAYATE_OVERLAPPED
  for (Index i = 0; i < count; ++i) static_cast<Stored*>(out)[i] = convert<To>(static_cast<const From*>(a)[i]);
}

// Compilers do not vectorise the maths library, so float32 takes Highway's.
template <Op op>
void maths_loop(void* out, const void* a, const void* b, const void* c, Index count) {
  const auto* in = static_cast<const float*>(a);
  if constexpr (op == Op::sin || op == Op::cos) {
    constexpr float accurate_up_to = 1000;
    int outliers = 0;
    for (Index i = 0; i < count; ++i) outliers += std::abs(in[i]) <= accurate_up_to ? 0 : 1;
    if (outliers > 0) return unary_loop<op, float>(out, a, b, c, count);
  }
  transform(in, static_cast<float*>(out), count, [](Vector x) HWY_ATTR {
    if constexpr (op == Op::exp) return vector_exp(x);
    if constexpr (op == Op::log) return vector_log(x);
    if constexpr (op == Op::tanh) return vector_tanh(x);
    if constexpr (op == Op::sin) return hn::Sin(floats, x);
    if constexpr (op == Op::cos) return hn::Cos(floats, x);
  });
}

template <Op op, class T>
ElementLoop* loop_of() {
  if constexpr (is_binary<op>) {
    return binary_loop<op, T>;
  } else if constexpr (backend::is_transcendental(op) && std::is_same_v<T, float>) {
    return maths_loop<op>;
  } else {
    return unary_loop<op, T>;
  }
}

template <class T>
ElementLoop* find_loop(Op op) {
  ElementLoop* loop = op == Op::where ? where_loop<T> : nullptr;
  with_formula(op, [&](auto known) HWY_ATTR { loop = loop_of<known(), T>(); });
  if (loop == nullptr) throw std::logic_error("no CPU loop for this op");
  return loop;
}

ElementLoop* element_loop(Op op, DType dtype, DType operand_dtype) {
  return with_storage_type(operand_dtype, [=]<class From>(From) -> ElementLoop* {
    if (op != Op::cast) return find_loop<From>(op);
    if (dtype == boolean) return cast_loop<bool, From>;
    return with_storage_type(dtype, []<class To>(To) -> ElementLoop* { return cast_loop<To, From>; });
  });
}

// Inline, since rows are often too short to repay a call to memcpy.
template <class T>
HWY_INLINE void copy_row(T* HWY_RESTRICT to, const T* from, Index count) {
  const hn::ScalableTag<T> tag;
  constexpr Index step = hn::MaxLanes(tag);
  if (count < step) {
    std::memcpy(to, from, count * sizeof(T));
    return;
  }
  HAYATE_OVERLAPPED
  for (Index i = 0; i + step < count; i += step) hn::StoreU(hn::LoadU(tag, from + i), tag, to + i);
  hn::StoreU(hn::LoadU(tag, from + count - step), tag, to + count - step);
}

template <class T>
HWY_INLINE void fill_row(T* to, T value, Index count) {
  const hn::ScalableTag<T> tag;
  constexpr Index step = hn::MaxLanes(tag);
  if (count < step) {
    std::fill_n(to, count, value);
    return;
  }
  HAYATE_OVERLAPPED
  for (Index i = 0; i + step < count; i += step) hn::StoreU(hn::Set(tag, value), tag, to + i);
  hn::StoreU(hn::Set(tag, value), tag, to + count - step);
}

template <class T>
void move_block(void* destination, Index to_stride, const void* source, Index row_stride, Index column_stride,
                Index rows, Index columns) {
  if (std::is_same_v<T, float> && row_stride == 1 && column_stride > 1 && std::min(rows, columns) > lanes / 2) {
    // The processor cannot follow so many lines at once, and the next block goes on along each of them.
    for (Index i = 0; i < columns && column_stride > rows; ++i) {
      prefetch(static_cast<const T*>(source) + i * column_stride + rows, rows * Index{sizeof(T)});
    }
    return transpose_block(static_cast<const float*>(source), column_stride, static_cast<float*>(destination),
                           to_stride, rows, columns);
  }
  if (row_stride == 1 && column_stride > 1 && columns < rows) {  // as for an image's few channels
    for (Index i = 0; i < columns; ++i) {
      const T* from = static_cast<const T*>(source) + i * column_stride;
      HAYATE_UNROLL
      for (Index row = 0; row < rows; ++row) static_cast<T*>(destination)[row * to_stride + i] = from[row];
    }
    return;
  }
  for (Index row = 0; row < rows; ++row) {
    T* HWY_RESTRICT to = static_cast<T*>(destination) + row * to_stride;
    const T* from = static_cast<const T*>(source) + row * row_stride;
    if (column_stride == 1) {
      copy_row(to, from, columns);
    } else if (column_stride == 0) {
      fill_row(to, *from, columns);
    } else {
      for (Index i = 0; i < columns; ++i) to[i] = from[i * column_stride];
    }
  }
}

BlockMove* block_move(DType dtype) {
  return with_storage_type(dtype, []<class T>(T) -> BlockMove* { return move_block<T>; });
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hayate::cpu {

ElementLoop* element_loop(Op op, DType dtype, DType operand_dtype) {
  return HAYATE_DISPATCH(element_loop)(op, dtype, operand_dtype);
}

BlockMove* block_move(DType dtype) { return HAYATE_DISPATCH(block_move)(dtype); }

}  // namespace hayate::cpu
#endif
