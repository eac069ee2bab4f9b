#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "hayate/tensor.hpp"

namespace hayate::nn {

/// The first of the `items` that name each slot, in their order. `tensor_of` gives an item's handle.
template <class Item, class Projection = std::identity>
std::vector<Item> without_shared(const std::vector<Item>& items, Projection tensor_of = {}) {
  std::vector<Item> distinct;
  for (const Item& item : items) {
    const auto shares_slot = [&](const Tensor& other) { return other.is_same(std::invoke(tensor_of, item)); };
    if (std::ranges::none_of(distinct, shares_slot, tensor_of)) distinct.push_back(item);
  }
  return distinct;
}

}  // namespace hayate::nn
