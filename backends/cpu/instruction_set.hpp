#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace hayate::cpu {

/// `portable` is whatever every processor that the build targets has.
enum class InstructionSet : std::uint8_t { portable, avx2, avx512 };

/// The best that the processor has and HAYATE_MAX_ISA allows. Fixed at the first call.
InstructionSet instruction_set();

std::string_view name_of(InstructionSet set);

template <class Function>
Function* pick_version(Function* portable, std::type_identity_t<Function*> avx2,
                       std::type_identity_t<Function*> avx512) {
  if (instruction_set() >= InstructionSet::avx512 && avx512 != nullptr) return avx512;
  if (instruction_set() >= InstructionSet::avx2 && avx2 != nullptr) return avx2;
  return portable;
}

}  // namespace hayate::cpu

/// A function's version for instruction_set(). Highway's own dispatch can be capped only for the whole process.
#define HAYATE_DISPATCH(function) \
  ::hayate::cpu::pick_version(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))

// Highway compiles kernels for these and the build's baseline. This must come before any of its headers.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
