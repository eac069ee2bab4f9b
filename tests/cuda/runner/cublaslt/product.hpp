// A product as the real library's descriptors state it.
#pragma once

#include <cublasLt.h>

#include <cstddef>
#include <cstdint>

#include "api.hpp"

namespace hayate::runner {

/// Reads one attribute of a descriptor through the real library's getter `get`.
template <class T, class Getter, class Descriptor, class Attribute>
T attribute(Getter get, Descriptor descriptor, Attribute name) {
  T value{};
  std::size_t written = 0;
  const cublasStatus_t status = get(descriptor, name, static_cast<void*>(&value), sizeof(T), &written);
  require(status == CUBLAS_STATUS_SUCCESS, status, "a descriptor cannot be read");
  return value;
}

/// An operand, after any transpose.
struct Matrix {
  cudaDataType type;
  std::int64_t rows, columns;
  std::int64_t row_stride, column_stride;

  std::size_t element_bytes() const { return type == CUDA_R_64F ? sizeof(double) : sizeof(float); }
  std::int64_t offset(std::int64_t row, std::int64_t column) const { return row * row_stride + column * column_stride; }
  std::size_t extent_bytes() const { return (offset(rows - 1, columns - 1) + 1) * element_bytes(); }
};

/// d = alpha a b + beta c + bias, where the bias has one value for each row.
struct Product {
  Matrix a, b, c, d;
  bool tf32;
  bool has_bias;
  const void* bias;
};

struct Operands {
  double alpha, beta;
  const void *a, *b, *c;
  void* d;
};

/// Refuses descriptors that disagree, or that ask for more than the stand-in does.
Product read_product(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                     cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d);

void compute(const Product& product, const Operands& operands);

}  // namespace hayate::runner
