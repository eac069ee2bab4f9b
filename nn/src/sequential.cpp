#include "hayate/nn/sequential.hpp"

#include <fmt/format.h>

#include <string>

namespace hayate::nn {

Module& Sequential::operator[](std::size_t index) {
  if (index >= size()) throw Error("sequential", fmt::format("there is no layer {} among {}", index, size()));
  return *layers_[index];
}

Tensor Sequential::forward(const Tensor& input) {
  Tensor x = input;
  for (const auto& layer : layers_) x = (*layer)(x);
  return x;
}

void Sequential::members(Visitor& visit) {
  for (std::size_t index = 0; index < size(); ++index) visit(std::to_string(index), *layers_[index]);
}

void Sequential::refuse_type(std::size_t index) {
  throw Error("sequential", fmt::format("layer {} is not of the type asked for", index));
}

}  // namespace hayate::nn
