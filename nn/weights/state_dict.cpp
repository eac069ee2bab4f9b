#include <string>
#include <string_view>

#include "hayate/nn/weights.hpp"

namespace hayate::nn {
namespace {

// One module's own tensors. named_parameters() would give a tied one only its first name.
struct OwnTensors final : Visitor {
  explicit OwnTensors(const NamedModule& owner) : prefix(owner.name.empty() ? "" : owner.name + '.') {
    struct Access : ModuleBase {
      using ModuleBase::members;
    };
    (owner.module->*&Access::members)(*this);
  }

  void operator()(std::string_view /*name*/, ModuleBase& /*module*/) override {}
  void operator()(std::string_view name, Parameter& parameter) override { add(parameters, name, parameter); }
  void operator()(std::string_view name, Tensor& buffer) override { add(buffers, name, buffer); }

  void add(std::vector<NamedTensor>& list, std::string_view name, const Tensor& tensor) const {
    if (tensor.defined()) list.push_back({prefix + std::string(name), tensor});
  }

  std::string prefix;
  std::vector<NamedTensor> parameters;
  std::vector<NamedTensor> buffers;
};

}  // namespace

std::vector<NamedTensor> state_dict(ModuleBase& model) {
  std::vector<NamedTensor> state;
  for (const NamedModule& named : model.named_modules()) {
    const OwnTensors own(named);
    state.insert(state.end(), own.parameters.begin(), own.parameters.end());
    state.insert(state.end(), own.buffers.begin(), own.buffers.end());
  }
  return state;
}

}  // namespace hayate::nn
