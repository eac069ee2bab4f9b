#pragma once

#include <cstdint>

namespace hayate::runner {

/// d[m, n] = a[m, k] b[k, n], all dense and column-major, for float and double.
template <class T>
void multiply(const T* a, const T* b, T* d, std::int64_t m, std::int64_t n, std::int64_t k);

}  // namespace hayate::runner
