#include "cpu/instruction_set.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "hayate/error.hpp"

namespace hayate::cpu {
namespace {

constexpr std::array<std::string_view, 3> names{"portable", "avx2", "avx512"};

InstructionSet best_supported() {
  const std::int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return InstructionSet::avx512;
  return (targets & HWY_AVX2) != 0 ? InstructionSet::avx2 : InstructionSet::portable;
}

InstructionSet cap() {
  const char* setting = std::getenv("HAYATE_MAX_ISA");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  if (setting == nullptr || *setting == '\0') return InstructionSet::avx512;
  const auto* found = std::ranges::find(names, setting);
  if (found == names.end()) {
    throw Error("HAYATE_MAX_ISA", fmt::format("expected avx512, avx2 or portable, got \"{}\"", setting));
  }
  return static_cast<InstructionSet>(found - names.begin());
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = std::min(best_supported(), cap());
  return chosen;
}

std::string_view name_of(InstructionSet set) { return names.at(static_cast<std::size_t>(set)); }

}  // namespace hayate::cpu
