#pragma once

#include <hayate/nn/init.hpp>

/// Starts a layer as TensorFlow's tutorials do: normal weights, redrawn beyond two sigma, and a constant bias.
template <class Layer>
Layer truncated(Layer layer, double sigma, double bias) {
  hayate::nn::init::trunc_normal(layer.weight, {.std = sigma, .a = -2 * sigma, .b = 2 * sigma});
  hayate::nn::init::constant(layer.bias, bias);
  return layer;
}
