#define EIGEN_DONT_PARALLELIZE  // the team shares out the rows
#include <Eigen/Core>

#include "cpu/kernels/library_product.hpp"

namespace hayate::cpu {

void eigen_product(const ProductShape& shape, const double* a, const double* b, double* c, Range rows) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto with_operand = [](const double* data, Index height, Index width, bool transposed, auto visit) {
    if (transposed) return visit(Eigen::Map<const Matrix>(data, width, height).transpose());
    return visit(Eigen::Map<const Matrix>(data, height, width));
  };
  Eigen::Map<Matrix> result(c + rows.begin * shape.columns, rows.size(), shape.columns);
  with_operand(a, shape.rows, shape.inner, shape.transpose_a, [&](const auto& left) {
    with_operand(b, shape.inner, shape.columns, shape.transpose_b,
                 [&](const auto& right) { result.noalias() = left.middleRows(rows.begin, rows.size()) * right; });
  });
}

}  // namespace hayate::cpu
