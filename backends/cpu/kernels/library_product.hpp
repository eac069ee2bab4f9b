// Products by other libraries, on row-major matrices.
#pragma once

#include "cpu/task.hpp"

namespace hayate::cpu {

/// c[rows, columns] = a b, where each operand is stored transposed if its flag says so.
struct ProductShape {
  Index rows;
  Index columns;
  Index inner;
  bool transpose_a;
  bool transpose_b;
};

/// Starts `threads` OpenMP threads itself.
void onednn_product(const ProductShape& shape, const float* a, const float* b, float* c, int threads);

/// Only `rows` of c, on the calling thread.
void eigen_product(const ProductShape& shape, const double* a, const double* b, double* c, Range rows);

}  // namespace hayate::cpu
