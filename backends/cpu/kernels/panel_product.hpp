#pragma once

#include <variant>

#include "cpu/kernels/chain.hpp"
#include "cpu/kernels/compress.hpp"

namespace hayate::cpu {

/// Each part multiplies over its own blocks of the inner dimension, into all the panels of a result of its own.
struct PartialSums {
  StorageId storage;
  Index stride;  ///< In floats, from one part's result to the next.
};

/// C in panels, without the flags that would make it a weight.
struct ResultInPanels {
  StorageId storage;
};

/// A float32 product C = A B by our own kernels, shared out by panels of C.
struct PanelProduct {
  MatrixView a;
  MatrixView b;
  Pieces pieces;
  StorageId compressed;  ///< A's pieces, or none if it is read where it lies.
  std::variant<StorageId, ChainProgram, planner::Update, PartialSums, ResultInPanels> sink;
};

Task::Body body_of(PanelProduct job);

/// Adds a product whose parts divide the inner dimension instead, and then the task that adds up their sums.
void add_split_product(const PanelProduct& job, int parts, TaskBuilder& tasks);

}  // namespace hayate::cpu
