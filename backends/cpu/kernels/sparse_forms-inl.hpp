// How each instruction set takes the sparse forms of a Piece. Read once for each instruction set.
#if defined(HAYATE_SPARSE_FORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_SPARSE_FORMS_INL
#undef HAYATE_SPARSE_FORMS_INL
#else
#define HAYATE_SPARSE_FORMS_INL
#endif

#include <array>
#include <cstdint>

#include "cpu/kernels/panels.hpp"
#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

/// Two multipliers with a latency of four need this many independent sums.
inline constexpr int sums_in_flight = 8;

/// Whether one row of a panel is too few vectors for that. A sparse product then either takes several entries of a row
/// at once, or two rows, which share their loads where their zeros coincide, as those of neighbouring pixels do.
inline constexpr bool rows_are_short = panel_width / lanes < sums_in_flight;

/// A band's entries are padded with zeros to a multiple of this.
constexpr int entries_at_once(int band_height) { return rows_are_short && band_height == 1 ? 4 : 1; }

#if HWY_TARGET == HWY_AVX2
/// The numbers of the lanes that are set, a byte each.
HWY_INLINE auto kept_lanes(hn::Mask<Floats> kept) {
  static constexpr auto by_mask = [] {
    std::array<std::uint64_t, 256> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
      for (unsigned lane = 8; lane-- > 0;)
        table[mask] = (mask >> lane & 1) != 0 ? table[mask] << 8 | lane : table[mask];
    }
    return table;
  }();
  std::uint8_t mask[8];
  hn::StoreMaskBits(floats, kept, mask);
  return hn::LoadU(hn::Rebind<std::uint8_t, Floats>{}, reinterpret_cast<const std::uint8_t*>(&by_mask[mask[0]]));
}
#endif

/// Moves the kept lanes to the front.
HWY_INLINE Vector to_front(Vector vector, hn::Mask<Floats> kept) {
#if HWY_TARGET == HWY_AVX2
  // Highway 1.0's own Compress builds its table anew at each call.
  const auto order = hn::PromoteTo(hn::RebindToUnsigned<Floats>{}, kept_lanes(kept));
  return hn::TableLookupLanes(vector, hn::IndicesFromVec(floats, order));
#else
  return hn::Compress(vector, kept);
#endif
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
