#include "hayate/nn/module.hpp"

#include <algorithm>
#include <iterator>
#include <typeinfo>

#include "without_shared.hpp"

namespace hayate::nn {
namespace {

std::string dotted(std::string_view outer, std::string_view inner) {
  return std::string(outer).append(outer.empty() || inner.empty() ? "" : ".").append(inner);
}

// An error on its way out of nested modules. Its layer name is relative to the module that it left last.
class ModuleError : public Error {
 public:
  ModuleError(const Error& error, std::string_view name, const ModuleBase* left)
      : Error(error.op(), error.cause(), name), last_left(left) {}

  const ModuleBase* last_left;  // Only compared: it may be gone.
};

}  // namespace

// Everything within a module, by full name, in PyTorch's order.
struct ModuleBase::Contents {
  explicit Contents(ModuleBase& root) { add({"", &root}); }

  std::vector<NamedModule> modules;
  std::vector<NamedTensor> parameters;
  std::vector<NamedTensor> buffers;

 private:
  // Takes one module's tensors at once and keeps its modules for later, whatever order members() names them in.
  struct Collector final : Visitor {
    Collector(Contents& into, std::string_view owner) : contents(into), prefix(owner) {}

    void operator()(std::string_view name, ModuleBase& module) override {
      children.push_back({dotted(prefix, name), &module});
    }
    void operator()(std::string_view name, Parameter& parameter) override {
      if (parameter.defined()) contents.parameters.push_back({dotted(prefix, name), parameter});
    }
    void operator()(std::string_view name, Tensor& buffer) override {
      if (buffer.defined()) contents.buffers.push_back({dotted(prefix, name), buffer});
    }

    Contents& contents;
    std::string_view prefix;
    std::vector<NamedModule> children;
  };

  void add(const NamedModule& named) {
    modules.push_back(named);
    Collector collector(*this, named.name);
    named.module->members(collector);
    for (const NamedModule& child : collector.children) add(child);
  }
};

std::vector<Tensor> ModuleBase::parameters() {
  std::vector<Tensor> tensors;
  std::ranges::transform(named_parameters(), std::back_inserter(tensors), &NamedTensor::tensor);
  return tensors;
}

std::vector<NamedTensor> ModuleBase::named_parameters() {
  const Contents contents(*this);
  for (const auto& [name, buffer] : contents.buffers) {
    if (buffer.is_leaf() && buffer.requires_grad()) {
      throw Error("parameters",
                  '"' + name + "\" requires a gradient, but a plain Tensor is never trained; make it an nn::Parameter");
    }
  }
  return without_shared(contents.parameters, &NamedTensor::tensor);
}

std::vector<NamedTensor> ModuleBase::named_buffers() {
  return without_shared(Contents(*this).buffers, &NamedTensor::tensor);
}

std::vector<NamedModule> ModuleBase::named_modules() { return Contents(*this).modules; }

void ModuleBase::train(bool training) {
  for (const NamedModule& named : named_modules()) named.module->training_ = training;
}

void ModuleBase::to(Device device) {
  Contents contents(*this);
  for (NamedTensor& parameter : contents.parameters) parameter.tensor.move_to(device);
  for (NamedTensor& buffer : contents.buffers) buffer.tensor.move_to(device);
}

void ModuleBase::to(DType dtype) {
  if (!is_floating(dtype)) throw Error("to", "a module needs a floating dtype, got " + std::string(to_string(dtype)));
  Contents contents(*this);
  for (NamedTensor& parameter : contents.parameters) parameter.tensor.move_to(dtype);
  for (NamedTensor& buffer : contents.buffers) {
    if (is_floating(buffer.tensor.dtype())) buffer.tensor.move_to(dtype);
  }
}

void ModuleBase::zero_grad() {
  for (Tensor& parameter : parameters()) parameter.zero_grad();
}

void ModuleBase::rethrow_with_layer_name(const Error& error) {
  if (typeid(error) == typeid(Error)) throw ModuleError(error, error.layer(), this);
  const auto* const inner = dynamic_cast<const ModuleError*>(&error);
  if (inner == nullptr) throw;  // The user's own kind of Error keeps its type.

  const std::vector<NamedModule> modules = named_modules();
  const auto source = std::ranges::find(modules, inner->last_left, &NamedModule::module);
  // A module that members() does not name has no name to give, so the error becomes this module's own.
  throw ModuleError(error, source == modules.end() ? "" : dotted(source->name, error.layer()), this);
}

}  // namespace hayate::nn
