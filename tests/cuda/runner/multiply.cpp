#include "multiply.hpp"

#include <Eigen/Core>

namespace hayate::runner {

template <class T>
void multiply(const T* a, const T* b, T* d, std::int64_t m, std::int64_t n, std::int64_t k) {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  Eigen::Map<Dense>(d, m, n).noalias() = Eigen::Map<const Dense>(a, m, k) * Eigen::Map<const Dense>(b, k, n);
}

template void multiply(const float*, const float*, float*, std::int64_t, std::int64_t, std::int64_t);
template void multiply(const double*, const double*, double*, std::int64_t, std::int64_t, std::int64_t);

}  // namespace hayate::runner
