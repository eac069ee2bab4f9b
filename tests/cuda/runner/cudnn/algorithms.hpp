// The stand-in's algorithms. All compute alike, and differ in what they are said to be and to need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "convolution.hpp"

namespace hayate::runner {

struct ConvAlgorithm {
  enum class Kind : std::uint8_t { plain, winograd, inexact, nondeterministic };

  int number;
  Kind kind;
  std::size_t workspace_bytes;

  bool supports(const Convolution& convolution) const;
};

/// As the heuristic ranks them, which is with those to be avoided first.
std::span<const ConvAlgorithm> algorithms_of(Pass pass);

/// Refuses one that is unknown or does not support the convolution.
const ConvAlgorithm& find_algorithm(Pass pass, int number, const Convolution& convolution);

}  // namespace hayate::runner
