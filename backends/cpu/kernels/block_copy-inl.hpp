// Read once for each instruction set.
#if defined(HAYATE_BLOCK_COPY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_BLOCK_COPY_INL
#undef HAYATE_BLOCK_COPY_INL
#else
#define HAYATE_BLOCK_COPY_INL
#endif

#include "cpu/kernels/panels.hpp"
#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

/// Copies a block that begins on a strip's corner into row-major memory, and says whether all of it is finite. Each
/// row is padded with zeros to `width`, which is at most its length rounded up to whole strips.
bool copy_block(const MatrixView& view, const float* data, Range rows, Range columns, float* to, Index to_stride,
                Index width);

/// to[row, column] = from[column, row].
void transpose_block(const float* from, Index from_stride, float* to, Index to_stride, Index rows, Index columns);

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
