// The trainers that are compared, and what others have published for the same jobs.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "trainer/trainer.hpp"

namespace comparison {

struct Experiment {
  std::string_view name;  ///< Of its trainer.
  std::string_view title;
  trainer::Images images;
  std::int64_t whole_steps;  ///< Of its recipe, on the real data set.
  std::int64_t quick_steps;  ///< That two cores take about half a second over.
};

inline constexpr std::array experiments{
    Experiment{"mnist_mlp", "a small perceptron", trainer::Images::mnist, 9375, 1500},
    Experiment{"mnist_deep_mlp", "a deep perceptron", trainer::Images::mnist, 12'000, 150},
    Experiment{"mnist_cnn", "deep MNIST", trainer::Images::mnist, 5000, 30},
    Experiment{"cifar10_cnn", "TensorFlow's CIFAR-10 network", trainer::Images::cifar, 10'000, 14},
    Experiment{"cifar10_resnet", "a small residual network", trainer::Images::cifar, 1173, 7},
};

/// Null if there is none of that name.
constexpr const Experiment* find_experiment(std::string_view name) {
  for (const Experiment& experiment : experiments) {
    if (experiment.name == name) return &experiment;
  }
  return nullptr;
}

struct Published {
  std::string_view experiment;
  std::string_view hardware;
  std::string_view software;
  double seconds;  ///< Of the whole recipe.
};

inline constexpr std::array published{
    Published{"mnist_mlp", "Core i5-7500", "Keras, five epochs of 2.2 s", 11},
    Published{"mnist_mlp", "GT 1030", "Keras, five epochs of 4.2 s", 21},
    Published{"mnist_deep_mlp", "Core i7-6700HQ", "Chainer", 1058},
    Published{"mnist_deep_mlp", "GTX 1070", "Chainer", 88},
    Published{"mnist_cnn", "Raspberry Pi 4", "TensorFlow", 2863},
    Published{"mnist_cnn", "Core i7, 4 cores", "TensorFlow, stock binary", 419},
    Published{"mnist_cnn", "Core i7, 4 cores", "TensorFlow, native build", 267},
    Published{"mnist_cnn", "Two Xeons", "TensorFlow", 261},
    Published{"mnist_cnn", "Eight K80s", "TensorFlow", 58},
    Published{"mnist_cnn", "One K80", "TensorFlow", 48},
    Published{"mnist_cnn", "GTX 1080 Ti", "TensorFlow", 22},
    Published{"cifar10_cnn", "Core i7, 12 threads", "TensorFlow", 1386},
    Published{"cifar10_cnn", "GTX 1070 Ti", "TensorFlow", 156},
};

}  // namespace comparison
