// Four adjacent elements, which a thread moves with one instruction where they are aligned.
#pragma once

#include <cstdint>

#include "dialect.cuh"

namespace hayate::cuda {

template <class T>
struct alignas(sizeof(T) < 4 ? 4 : 16) Quad {
  T at[4];
};

/// Of `make(0)` to `make(3)`.
template <class Make>
__device__ __forceinline__ auto quad_of(Make make) {
  return Quad<decltype(make(0))>{{make(0), make(1), make(2), make(3)}};
}

template <class T>
__device__ __forceinline__ bool is_whole_quad(const T* address, int count) {
  return count >= 4 && reinterpret_cast<std::uintptr_t>(address) % alignof(Quad<T>) == 0;
}

/// The first `count`, if any, and zeros.
template <class T>
__device__ __forceinline__ Quad<T> load_quad(const T* from, int count) {
  if (is_whole_quad(from, count)) return *reinterpret_cast<const Quad<T>*>(from);
  return quad_of([&](int k) { return k < count ? from[k] : T{}; });
}

template <class T>
__device__ __forceinline__ void store_quad(const Quad<T>& quad, T* to, int count) {
  if (is_whole_quad(to, count)) {
    *reinterpret_cast<Quad<T>*>(to) = quad;
    return;
  }
  HAYATE_UNROLL
  for (int k = 0; k < 4; ++k) {
    if (k < count) to[k] = quad.at[k];
  }
}

/// `function` of two numbers, or of each pair in two quads.
template <class T, class Function>
__device__ __forceinline__ T pairwise(T a, T b, Function function) {
  return function(a, b);
}
template <class T, class Function>
__device__ __forceinline__ auto pairwise(Quad<T> a, Quad<T> b, Function function) {
  return quad_of([&](int k) { return function(a.at[k], b.at[k]); });
}

template <class T>
__device__ __forceinline__ Quad<T> operator+(Quad<T> a, Quad<T> b) {
  return pairwise(a, b, [](T x, T y) { return x + y; });
}

}  // namespace hayate::cuda
