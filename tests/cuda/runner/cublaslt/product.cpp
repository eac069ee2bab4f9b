#include "product.hpp"

#include <utility>
#include <vector>

#include "library.hpp"
#include "multiply.hpp"

namespace hayate::runner {
namespace {

std::int32_t option(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name) {
  return attribute<std::int32_t>(cublasLtMatmulDescGetAttribute, operation, name);
}

template <class T>
T field(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name) {
  return attribute<T>(cublasLtMatrixLayoutGetAttribute, layout, name);
}

bool is_column_major(cublasLtMatrixLayout_t layout) {
  const auto order = field<std::int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_ORDER);
  require(order == CUBLASLT_ORDER_COL || order == CUBLASLT_ORDER_ROW, CUBLAS_STATUS_NOT_SUPPORTED,
          "the runner lacks tiled orders");
  return order == CUBLASLT_ORDER_COL;
}

Matrix read_matrix(cublasLtMatrixLayout_t layout, std::int32_t transpose) {
  const auto type = field<cudaDataType>(layout, CUBLASLT_MATRIX_LAYOUT_TYPE);
  const auto rows = field<std::int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_ROWS);
  const auto columns = field<std::int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_COLS);
  const auto leading = field<std::int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_LD);
  const bool column_major = is_column_major(layout);
  require(rows > 0 && columns > 0 && field<std::int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) == 1,
          CUBLAS_STATUS_NOT_SUPPORTED, "the runner lacks empty and batched products");
  require(leading >= (column_major ? rows : columns), CUBLAS_STATUS_INVALID_VALUE, "a leading dimension is too small");
  Matrix matrix{type, rows, columns, column_major ? 1 : leading, column_major ? leading : 1};
  if (transpose != CUBLAS_OP_N) {
    std::swap(matrix.rows, matrix.columns);
    std::swap(matrix.row_stride, matrix.column_stride);
  }
  return matrix;
}

// Only this file touches device memory, so the sanitizers see every access without instrumenting Eigen.
template <class T>
std::vector<T> gather(const Matrix& matrix, const void* data, bool tf32) {
  std::vector<T> dense(matrix.rows * matrix.columns);
  for (std::int64_t column = 0; column < matrix.columns; ++column) {
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      const T value = static_cast<const T*>(data)[matrix.offset(row, column)];
      dense[column * matrix.rows + row] = tf32 ? round_to_tf32(value) : value;
    }
  }
  return dense;
}

template <class T>
void compute_as(const Product& product, const Operands& operands) {
  const Matrix& d = product.d;
  std::vector<T> sums(d.rows * d.columns);
  multiply(gather<T>(product.a, operands.a, product.tf32).data(), gather<T>(product.b, operands.b, product.tf32).data(),
           sums.data(), d.rows, d.columns, product.a.columns);
  const auto alpha = static_cast<T>(operands.alpha);
  const auto beta = static_cast<T>(operands.beta);
  for (std::int64_t column = 0; column < d.columns; ++column) {
    for (std::int64_t row = 0; row < d.rows; ++row) {
      T value = alpha * sums[column * d.rows + row];
      if (beta != 0) value += beta * static_cast<const T*>(operands.c)[product.c.offset(row, column)];
      if (product.has_bias) value += static_cast<const T*>(product.bias)[row];
      static_cast<T*>(operands.d)[d.offset(row, column)] = value;
    }
  }
}

}  // namespace

Product read_product(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                     cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
  const auto compute_type = option(operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
  const auto epilogue = option(operation, CUBLASLT_MATMUL_DESC_EPILOGUE);
  const Product product{
      .a = read_matrix(a, option(operation, CUBLASLT_MATMUL_DESC_TRANSA)),
      .b = read_matrix(b, option(operation, CUBLASLT_MATMUL_DESC_TRANSB)),
      .c = read_matrix(c, CUBLAS_OP_N),
      .d = read_matrix(d, CUBLAS_OP_N),
      .tf32 = compute_type == CUBLAS_COMPUTE_32F_FAST_TF32,
      .has_bias = epilogue == CUBLASLT_EPILOGUE_BIAS,
      .bias = attribute<const void*>(cublasLtMatmulDescGetAttribute, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER)};

  require(product.a.columns == product.b.rows && product.a.rows == product.d.rows &&
              product.b.columns == product.d.columns && product.c.rows == product.d.rows &&
              product.c.columns == product.d.columns,
          CUBLAS_STATUS_INVALID_VALUE, "the shapes do not match");

  const bool is_float =
      product.tf32 || compute_type == CUBLAS_COMPUTE_32F || compute_type == CUBLAS_COMPUTE_32F_PEDANTIC;
  const bool is_double = compute_type == CUBLAS_COMPUTE_64F || compute_type == CUBLAS_COMPUTE_64F_PEDANTIC;
  const cudaDataType type = is_double ? CUDA_R_64F : CUDA_R_32F;
  require((is_float || is_double) && option(operation, CUBLASLT_MATMUL_DESC_SCALE_TYPE) == type &&
              product.a.type == type && product.b.type == type && product.c.type == type && product.d.type == type,
          CUBLAS_STATUS_NOT_SUPPORTED, "the compute, scale and data types must be all float32 or all float64");

  require(option(operation, CUBLASLT_MATMUL_DESC_POINTER_MODE) == CUBLASLT_POINTER_MODE_HOST &&
              option(operation, CUBLASLT_MATMUL_DESC_TRANSC) == CUBLAS_OP_N,
          CUBLAS_STATUS_NOT_SUPPORTED, "alpha and beta must be on the host, and C not transposed");
  require(epilogue == CUBLASLT_EPILOGUE_DEFAULT || (product.has_bias && is_column_major(d)),
          CUBLAS_STATUS_NOT_SUPPORTED, "the runner's only epilogue is a bias on a column-major result");
  return product;
}

void compute(const Product& product, const Operands& operands) {
  if (product.d.type == CUDA_R_64F) return compute_as<double>(product, operands);
  compute_as<float>(product, operands);
}

}  // namespace hayate::runner
