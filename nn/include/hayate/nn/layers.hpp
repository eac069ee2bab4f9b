#pragma once

#include <cstdint>

#include "hayate/nn/module.hpp"

namespace hayate::nn {

struct DenseOptions {
  bool bias = true;
};

/// PyTorch's Linear: [..., in] to [..., out]. Its parameters start uniform within 1 / sqrt(in).
class Dense : public Module {
 public:
  Dense(std::int64_t in_features, std::int64_t out_features, DenseOptions options = {});

  Tensor forward(const Tensor& input) override;

  Parameter weight;  ///< [out, in]
  Parameter bias;    ///< [out], or undefined

 protected:
  void members(Visitor& visit) override;
};

class ReLU : public Module {
 public:
  Tensor forward(const Tensor& input) override;
};

class ReLU6 : public Module {
 public:
  Tensor forward(const Tensor& input) override;
};

/// In training mode, zeroes each element with probability `p` and scales the rest by 1 / (1 - p).
class Dropout : public Module {
 public:
  explicit Dropout(double p = 0.5);

  Tensor forward(const Tensor& input) override;

 private:
  double p_;
};

/// Joins a range of dimensions: by default, all but the batch's.
class Flatten : public Module {
 public:
  explicit Flatten(int start_dim = 1, int end_dim = -1) : start_dim_(start_dim), end_dim_(end_dim) {}

  Tensor forward(const Tensor& input) override;

 private:
  int start_dim_;
  int end_dim_;
};

/// Logits to probabilities. cross_entropy takes logits, so a model trained with it does not end in this.
class Softmax : public Module {
 public:
  explicit Softmax(int dim = -1) : dim_(dim) {}

  Tensor forward(const Tensor& input) override;

 private:
  int dim_;
};

}  // namespace hayate::nn
