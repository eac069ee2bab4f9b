#pragma once

#include <variant>

#include "cpu/kernels/chain.hpp"
#include "cpu/kernels/compress.hpp"

namespace hayate::cpu {

/// Each part multiplies over its own panels of A's columns, into a whole [rows, columns] of its own.
struct PartialSums {
  StorageId storage;
};

/// A float32 product C = A B by our own kernels, shared out by panels of C.
struct PanelProduct {
  MatrixView a;
  MatrixView b;
  Pieces pieces;
  StorageId compressed;  ///< A's pieces, or none if it is read where it lies.
  std::variant<StorageId, ChainProgram, planner::Update, PartialSums> sink;
};

using PanelProductKernel = void(const PanelProduct&, const Frame&, Part);
PanelProductKernel* panel_product_kernel();

}  // namespace hayate::cpu
