#include "networks.hpp"

#include <cstdint>

namespace bench {
namespace {

nn::Conv2d conv_5x5(std::int64_t in, std::int64_t out, double sigma, double bias) {
  return truncated_normal(nn::Conv2d{in, out, 5, {.padding = 2}}, sigma, bias);
}

nn::Dense dense(std::int64_t in, std::int64_t out, double sigma, double bias) {
  return truncated_normal(nn::Dense{in, out}, sigma, bias);
}

nn::Conv2d conv_3x3(std::int64_t in, std::int64_t out) { return nn::Conv2d{in, out, 3, {.padding = 1, .bias = false}}; }

nn::Sequential stage(std::int64_t in, std::int64_t out) {
  return nn::Sequential{conv_3x3(in, out), nn::BatchNorm2d{out}, nn::ReLU{}};
}

nn::Sequential halving_stage(std::int64_t in) {
  return nn::Sequential{conv_3x3(in, 2 * in), nn::MaxPool2d{2}, nn::BatchNorm2d{2 * in}, nn::ReLU{}};
}

Residual block(std::int64_t width) { return Residual{nn::Sequential{stage(width, width), stage(width, width)}}; }

}  // namespace

nn::Sequential mnist_cnn() {
  return nn::Sequential{conv_5x5(1, 32, 0.1, 0.1),
                        nn::ReLU{},
                        nn::MaxPool2d{2},
                        conv_5x5(32, 64, 0.1, 0.1),
                        nn::ReLU{},
                        nn::MaxPool2d{2},
                        nn::Flatten{},
                        dense(3136, 1024, 0.1, 0.1),
                        nn::ReLU{},
                        nn::Dropout{0.5},
                        dense(1024, 10, 0.1, 0.1)};
}

nn::Sequential cifar10_cnn() {
  const nn::MaxPool2d pool{3, {.stride = 2, .ceil_mode = true}};
  const nn::LocalResponseNorm norm{9, {.alpha = 0.001, .beta = 0.75, .k = 1}};
  return nn::Sequential{
      nn::Sequential{conv_5x5(3, 64, 0.05, 0), nn::ReLU{}, pool, norm},
      nn::Sequential{conv_5x5(64, 64, 0.05, 0.1), nn::ReLU{}, norm, pool},
      nn::Sequential{nn::Flatten{}, dense(2304, 384, 0.04, 0.1), nn::ReLU{}, dense(384, 192, 0.04, 0.1), nn::ReLU{}},
      dense(192, 10, 1.0 / 192, 0)};
}

nn::Sequential cifar10_resnet() {
  return nn::Sequential{stage(3, 32), halving_stage(32), block(64),     halving_stage(64), halving_stage(128),
                        block(256),   nn::MaxPool2d{4},  nn::Flatten{}, nn::Dense{256, 10}};
}

}  // namespace bench
