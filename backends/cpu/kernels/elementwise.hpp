// The loops that a chain's instructions run.
#pragma once

#include "cpu/task.hpp"

namespace hayate::cpu {

/// Over `count` adjacent elements. `out` overlaps no operand.
using ElementLoop = void(void* out, const void* a, const void* b, const void* c, Index count);
ElementLoop* element_loop(Op op, DType dtype, DType operand_dtype);

/// Copies [rows, columns] elements; the strides are in elements, and the destination's columns are adjacent.
using BlockMove = void(void* to, Index to_stride, const void* from, Index row_stride, Index column_stride, Index rows,
                       Index columns);
BlockMove* block_move(DType dtype);

/// [rows, columns] of a draw's elements from `first`, where its rows are `stride` apart.
using UniformFill = void(float* out, Index first, Index stride, Index rows, Index columns, std::uint64_t draw,
                         std::uint64_t seed);
UniformFill* uniform_fill();

}  // namespace hayate::cpu
