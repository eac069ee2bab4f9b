// Products of row-major matrices, with nothing fused.
#pragma once

#include "cpu/task.hpp"

namespace hayate::cpu {

/// c[rows, columns] = a b, where each operand is stored transposed if its flag says so.
struct ProductShape {
  [[nodiscard]] bool is_rows_by_vector() const { return columns == 1 && !transpose_a; }

  Index rows;
  Index columns;
  Index inner;
  bool transpose_a;
  bool transpose_b;
};

/// Starts `threads` OpenMP threads itself.
void onednn_product(const ProductShape& shape, const float* a, const float* b, float* c, int threads);

/// Only `rows` of c, on the calling thread.
void plain_product(const ProductShape& shape, const double* a, const double* b, double* c, Range rows);
/// The same, of rows by a vector only.
void plain_product(const ProductShape& shape, const float* a, const float* b, float* c, Range rows);

}  // namespace hayate::cpu
