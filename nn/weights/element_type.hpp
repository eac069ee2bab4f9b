// The element types of a safetensors file, and how each becomes a tensor's.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string_view>

#include "hayate/tensor.hpp"

namespace hayate::nn {

struct ElementType {
  std::string_view name;  ///< As in a header: `F32`.
  std::size_t size;
  /// The next elements of `file`, in a dtype that holds them. The caller checks `file` afterwards.
  Tensor (*read)(std::istream& file, const Shape& shape);
};

/// Null for a type that cannot be loaded.
const ElementType* find_element_type(std::string_view name);

/// What a tensor of `dtype` is saved as.
const ElementType& element_type_of(DType dtype);

}  // namespace hayate::nn
