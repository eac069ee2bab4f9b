#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace hayate::cpu {

/// While one exists, this thread takes denormals as zero. Adam's moments decay into them, and many processors then run
/// a hundred times slower.
class FlushDenormals {
 public:
  FlushDenormals() { set_mode(callers_mode_ | flush_bits); }
  ~FlushDenormals() { set_mode(callers_mode_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#ifdef __x86_64__
  static constexpr std::uint64_t flush_bits = 0x8040;  // of results, and of operands
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#else
  static constexpr std::uint64_t flush_bits = 1 << 24;
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#endif

  std::uint64_t callers_mode_ = mode();
};

}  // namespace hayate::cpu
