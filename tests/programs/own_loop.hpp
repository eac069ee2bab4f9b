#pragma once

#include <hayate/nn.hpp>

namespace hayate::test {

/// What own_loop.cpp trains, for images [3, 24, 24].
inline nn::Sequential own_network() {
  nn::Sequential network{nn::Conv2d{3, 32, 5, {.padding = 2}}, nn::BatchNorm2d{32}, nn::ReLU{}};
  network.append(nn::MaxPool2d{3, {.stride = 2, .ceil_mode = true}});
  network.append(nn::Flatten{});
  network.append(nn::Dense{32 * 12 * 12, 10});
  return network;
}

}  // namespace hayate::test
