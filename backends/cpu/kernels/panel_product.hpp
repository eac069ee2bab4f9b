#pragma once

#include <variant>

#include "cpu/kernels/chain.hpp"
#include "cpu/kernels/compress.hpp"

namespace hayate::cpu {

/// A float32 product C = A B by our own kernels, shared out by panels of C.
struct PanelProduct {
  MatrixView a;
  MatrixView b;
  Pieces pieces;
  StorageId compressed;  ///< A's pieces, or none if it is read where it lies.
  std::variant<StorageId, ChainProgram, planner::Update> sink;
};

using PanelProductKernel = void(const PanelProduct&, const Frame&, Part);
PanelProductKernel* panel_product_kernel();

}  // namespace hayate::cpu
