#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hayate/nn/parameter.hpp"
#include "hayate/tensor.hpp"

namespace hayate::nn {

class ModuleBase;

/// What a module names its members to, in ModuleBase::members().
class Visitor {
 public:
  virtual ~Visitor() = default;

  virtual void operator()(std::string_view name, ModuleBase& module) = 0;
  virtual void operator()(std::string_view name, Parameter& parameter) = 0;
  /// A plain tensor is a buffer: it follows to(), and is not trained.
  virtual void operator()(std::string_view name, Tensor& buffer) = 0;
};

struct NamedTensor {
  std::string name;  ///< As in PyTorch's state dict: `features.3.weight`.
  Tensor tensor;
};

struct NamedModule {
  std::string name;
  ModuleBase* module;
};

/// What all modules share, whatever their forward() takes. Derive from Module or ModuleOf.
///
/// A module keeps no pointer to its members, so it is safe to move. A copy shares the original's parameters.
class ModuleBase {
 public:
  virtual ~ModuleBase() = default;

  /// In PyTorch's order: a module's own, then those of each module in it. A shared parameter appears once.
  [[nodiscard]] std::vector<Tensor> parameters();
  [[nodiscard]] std::vector<NamedTensor> named_parameters();
  [[nodiscard]] std::vector<NamedTensor> named_buffers();
  /// This module, whose name is empty, and all in it, each before its members.
  [[nodiscard]] std::vector<NamedModule> named_modules();

  /// Sets the mode of this module and all in it. Modules start in training mode.
  void train(bool training = true);
  void eval() { train(false); }
  [[nodiscard]] bool is_training() const { return training_; }

  /// Moves parameters and buffers in their slots, so an optimizer made earlier follows.
  void to(Device device);
  /// Converts the floating ones.
  void to(DType dtype);

  void zero_grad();

 protected:
  ModuleBase() = default;
  ModuleBase(const ModuleBase&) = default;
  ModuleBase(ModuleBase&&) = default;
  ModuleBase& operator=(const ModuleBase&) = default;
  ModuleBase& operator=(ModuleBase&&) = default;

  /// Override this to call `visit("name", member)` on each module, parameter and buffer held.
  virtual void members(Visitor& /*visit*/) {}

  /// Rethrows the `error` being handled, with the name that its layer has within this module.
  [[noreturn]] void rethrow_with_layer_name(const Error& error);

 private:
  struct Contents;

  bool training_ = true;
};

template <class Signature>
class ModuleOf;

/// A module whose forward() has the given signature, such as `Tensor(const Tensor&, const Tensor&)`.
template <class Result, class... Arguments>
class ModuleOf<Result(Arguments...)> : public ModuleBase {
 public:
  /// Runs forward(). An Error from a module inside this one names that module.
  Result operator()(Arguments... arguments) {
    try {
      return forward(std::forward<Arguments>(arguments)...);
    } catch (const Error& error) {
      rethrow_with_layer_name(error);
    }
  }

  virtual Result forward(Arguments... arguments) = 0;
};

/// The usual module, from one tensor to another.
///
///     struct Residual : nn::Module {
///       nn::Dense dense{64, 64};
///       nn::Parameter gain{ones({64})};
///
///       Tensor forward(const Tensor& x) override { return x + gain * relu(dense(x)); }
///       void members(nn::Visitor& visit) override {
///         visit("dense", dense);
///         visit("gain", gain);
///       }
///     };
using Module = ModuleOf<Tensor(const Tensor&)>;

}  // namespace hayate::nn
