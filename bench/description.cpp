#include "description.hpp"

#include <cstddef>
#include <vector>

namespace bench {
namespace {

/// A number for both the height and the width, or a list of the two.
hy::Size2d size_in(Fields& fields, const std::string& name) {
  const Json value = fields.required<Json>(name);
  const Json both = value.is_array() ? value : Json::array({value, value});
  if (both.size() != 2 || !both[0].is_number_integer() || !both[1].is_number_integer()) {
    fields.refuse(name, "must be a whole number or two, not " + value.dump());
  }
  return {both[0].get<std::int64_t>(), both[1].get<std::int64_t>()};
}

hy::Size2d size_in(Fields& fields, const std::string& name, hy::Size2d otherwise) {
  return fields.has(name) ? size_in(fields, name) : otherwise;
}

template <class Layer>
Layer initialised(Layer layer, Fields& fields) {
  const Json given = fields.optional("init", Json{});
  if (given.is_null()) return layer;
  Fields init{"init", given};
  init.optional<std::string>("kind", "TruncatedNormal");
  const auto sigma = init.required<double>("sigma");
  const auto bias = init.required<double>("bias");
  init.check_all_read();
  return truncated_normal(std::move(layer), sigma, bias);
}

nn::Conv2d convolution(Fields& fields, std::int64_t in_channels) {
  return nn::Conv2d{in_channels,
                    fields.required<std::int64_t>("channels"),
                    size_in(fields, "kernel"),
                    {.stride = size_in(fields, "stride", 1),
                     .padding = size_in(fields, "padding", 0),
                     .dilation = size_in(fields, "dilation", 1),
                     .groups = fields.optional<std::int64_t>("groups", 1),
                     .bias = fields.optional("bias", true)}};
}

template <class Pool>
Pool pool(Fields& fields) {
  const hy::Size2d kernel = size_in(fields, "kernel");
  return Pool{kernel,
              {.stride = size_in(fields, "stride", kernel),
               .padding = size_in(fields, "padding", 0),
               .ceil_mode = fields.optional("ceil_mode", false)}};
}

nn::LocalResponseNorm local_response_norm(Fields& fields) {
  return nn::LocalResponseNorm{
      fields.required<std::int64_t>("size"),
      {.alpha = fields.optional("alpha", 1e-4), .beta = fields.optional("beta", 0.75), .k = fields.optional("k", 1.0)}};
}

nn::Sequential sequence(const Json& layers, hy::Tensor& example);

nn::Module& append_layer(nn::Sequential& model, const std::string& kind, Fields& fields, hy::Tensor example) {
  const std::int64_t width = example.size(1);
  if (kind == "Dense") {
    return model.append(initialised(nn::Dense{example.size(-1), fields.required<std::int64_t>("features")}, fields));
  }
  if (kind == "Conv2d") return model.append(initialised(convolution(fields, width), fields));
  if (kind == "MaxPool2d") return model.append(pool<nn::MaxPool2d>(fields));
  if (kind == "AvgPool2d") return model.append(pool<nn::AvgPool2d>(fields));
  if (kind == "AdaptiveAvgPool2d") return model.append(nn::AdaptiveAvgPool2d{size_in(fields, "size")});
  if (kind == "BatchNorm1d") return model.append(nn::BatchNorm1d{width});
  if (kind == "BatchNorm2d") return model.append(nn::BatchNorm2d{width});
  if (kind == "LocalResponseNorm") return model.append(local_response_norm(fields));
  if (kind == "ReLU") return model.append(nn::ReLU{});
  if (kind == "ReLU6") return model.append(nn::ReLU6{});
  if (kind == "Dropout") return model.append(nn::Dropout{fields.required<double>("p")});
  if (kind == "Flatten") return model.append(nn::Flatten{});
  if (kind == "Residual") return model.append(Residual{sequence(fields.required<Json>("layers"), example)});
  fields.refuse("kind", "cannot be " + kind);
}

/// Passes `example` through each layer, to learn what the next one takes. Only its shape is ever read.
void append_layers(nn::Sequential& model, const Json& layers, hy::Tensor& example) {
  if (!layers.is_array()) throw std::invalid_argument("layers: expected a list, got " + layers.dump());
  for (const Json& description : layers) {
    Fields fields{"layer " + description.dump(), description};
    nn::Module& layer = append_layer(model, fields.required<std::string>("kind"), fields, example);
    fields.check_all_read();
    layer.eval();
    example = layer(example);
  }
}

nn::Sequential sequence(const Json& layers, hy::Tensor& example) {
  nn::Sequential model;
  append_layers(model, layers, example);
  return model;
}

}  // namespace

Fields::Fields(std::string owner, Json object) : owner_(std::move(owner)), unread_(std::move(object)) {
  if (!unread_.is_object()) throw std::invalid_argument(owner_ + ": expected an object");
}

void Fields::check_all_read() const {
  if (!unread_.empty()) refuse(unread_.begin().key(), "is not one of its fields");
}

void Fields::refuse(const std::string& name, const std::string& fault) const {
  throw std::invalid_argument(owner_ + ": \"" + name + "\" " + fault);
}

Network build_network(const Json& layers, const hy::Shape& input) {
  const hy::NoGrad no_grad;
  hy::Tensor example = hy::zeros(batch_shape(1, input));
  nn::Sequential model;
  if (input.rank() == 1) model.append(nn::Flatten{});
  append_layers(model, layers, example);
  model.train();
  return {std::move(model), example.numel()};
}

PerceptronSizes perceptron_sizes(const Json& layers, const hy::Shape& input) {
  PerceptronSizes sizes{{input.numel()}};
  std::vector<std::string> kinds;
  for (const Json& layer : layers) {
    kinds.push_back(layer.at("kind"));
    if (kinds.back() == "Dense") sizes.widths.push_back(layer.at("features"));
    if (kinds.back() == "Dropout") sizes.dropout = layer.at("p");
  }
  std::vector<std::string> expected{"Dense"};
  for (std::size_t i = 2; i < sizes.widths.size(); ++i) {
    expected.emplace_back("ReLU");
    if (sizes.dropout > 0) expected.emplace_back("Dropout");
    expected.emplace_back("Dense");
  }
  if (kinds != expected) {
    throw std::invalid_argument("--own-loop: expected Dense layers with ReLU, or ReLU and Dropout, between them");
  }
  return sizes;
}

}  // namespace bench
