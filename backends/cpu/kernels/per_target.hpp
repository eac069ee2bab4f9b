// A source file that defines HWY_TARGET_INCLUDE as its own path and then includes this is compiled once for each
// instruction set, into the namespace HWY_NAMESPACE. What it puts under `#if HWY_ONCE` is compiled once.
// There is no include guard, since the file is read again each time.

// First, because it chooses Highway's targets.
#include "cpu/instruction_set.hpp"

#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.hpp"
