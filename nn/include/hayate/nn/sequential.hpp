#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "hayate/nn/module.hpp"

namespace hayate::nn {

/// Modules applied one after another. It owns them, and names them `0`, `1` and so on.
class Sequential final : public Module {
 public:
  Sequential() = default;
  template <std::derived_from<Module>... Layers>
  explicit Sequential(Layers... layers) {
    (append(std::move(layers)), ...);
  }

  /// Returns the layer in its new place, where it stays for this Sequential's life.
  template <std::derived_from<Module> Layer>
  Layer& append(Layer layer) {
    layers_.push_back(std::make_unique<Layer>(std::move(layer)));
    return static_cast<Layer&>(*layers_.back());
  }

  [[nodiscard]] std::size_t size() const { return layers_.size(); }
  [[nodiscard]] Module& operator[](std::size_t index);
  /// A layer as its own type: `model.at<nn::Dense>(1).weight`.
  template <std::derived_from<Module> Layer>
  [[nodiscard]] Layer& at(std::size_t index) {
    auto* const layer = dynamic_cast<Layer*>(&(*this)[index]);
    if (layer == nullptr) refuse_type(index);
    return *layer;
  }

  Tensor forward(const Tensor& input) override;

 private:
  void members(Visitor& visit) override;
  [[noreturn]] static void refuse_type(std::size_t index);

  std::vector<std::unique_ptr<Module>> layers_;
};

}  // namespace hayate::nn
