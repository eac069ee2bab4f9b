// How each instruction set takes the sparse forms of a Piece. Read once for each instruction set.
#if defined(HAYATE_SPARSE_FORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_SPARSE_FORMS_INL
#undef HAYATE_SPARSE_FORMS_INL
#else
#define HAYATE_SPARSE_FORMS_INL
#endif

#include "cpu/kernels/panels.hpp"
#include "cpu/kernels/simd-inl.hpp"

namespace hayate::cpu::HWY_NAMESPACE {

/// Two multipliers with a latency of four need this many independent sums.
inline constexpr int sums_in_flight = 8;

/// Whether one row of a panel is too few vectors for that. A sparse product then either takes several entries of a row
/// at once, or two rows, which share their loads where their zeros coincide, as those of neighbouring pixels do.
inline constexpr bool rows_are_short = panel_width / lanes < sums_in_flight;

/// A band's entries are padded with zeros to a multiple of this.
constexpr int entries_at_once(int band_height) { return rows_are_short && band_height == 1 ? 4 : 1; }

}  // namespace hayate::cpu::HWY_NAMESPACE

#endif
