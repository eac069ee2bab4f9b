// Fusion, layouts and passing images on in cache must never show: a random stack of layers trains alike when each op
// runs by itself, and in float64.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "hayate/hayate.hpp"
#include "images/pooling.hpp"
#include "images/subject.hpp"
#include "ops/table/input.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {
namespace {

using Reads = std::vector<std::vector<double>>;

struct Outcome {
  Reads forward;  ///< Of the first step, which no flip of a ReLU or a pool can move by more than rounding.
  Reads trained;
  double margin = inf;  ///< How near any ReLU or pool came to flipping, if that was measured.
  std::string layers;
};

class RandomStack {
 public:
  RandomStack(const Trial& trial, Device device, DType dtype) : trial_(trial), device_(device), dtype_(dtype) {
    manual_seed(1);
    input_ = placed(trial_.values(pick_images(trial_, most_elements_))).set_requires_grad(trial_.chance(0.5));
    probe_ = input_.detach();
    text_ << input_.shape();
    for (std::int64_t left = trial_.integer(2, 8); left > 0; --left) add_layer();
    if (trial_.chance(0.4)) add_head();
    gradient_ = placed(trial_.values(probe_.shape()));
    probe_ = {};
  }

  /// Two steps, since the first leaves the weights in another layout.
  Outcome train(bool measures_margin) {
    flush();
    is_measuring_ = measures_margin;
    reads_ = &outcome_.forward;
    const Tensor offset = learnt({});  // Some stacks have no other parameter.
    nn::SGD sgd{parameters_, {.lr = 0.01, .momentum = 0.5, .weight_decay = 0.1}};
    for (int step = 0; step < 2; ++step) {
      {
        Tensor x = input_;
        for (const Layer& layer : layers_) x = layer(x);
        const Tensor loss = (x * gradient_).sum() / std::sqrt(x.numel()) + offset;
        loss.backward();
        held_.push_back(x.detach() + 1);
      }
      if (step == 0) sgd.step();
      for (const Tensor& value : std::exchange(held_, {})) reads_->push_back(value.to_vector<double>());
      reads_ = &outcome_.trained;
    }
    // A gradient that cancels, such as a bias's before batch norm, is all rounding. So each is read with its value.
    if (input_.requires_grad()) parameters_.push_back(input_);
    for (const Tensor& each : parameters_) reads_->push_back((each.grad() + each.detach() / 8).to_vector<double>());
    for (const Tensor& each : statistics_) reads_->push_back(each.to_vector<double>());
    outcome_.layers = text_.str();
    return outcome_;
  }

 private:
  using Layer = std::function<Tensor(const Tensor&)>;

  [[nodiscard]] Tensor placed(const Tensor& value) const { return value.to(dtype_).to(device_); }

  Tensor learnt(const Shape& shape, double scale = 1) {
    return parameters_.emplace_back(nn::Parameter(placed(trial_.values(shape) * scale)));
  }

  void add(const std::string& name, const Layer& layer) {
    const NoGrad no_grad;
    probe_ = layer(probe_);
    layers_.push_back(layer);
    text_ << ", " << name << ' ' << probe_.shape();
  }

  /// Exact zeros and ties come from copies, and fall alike in any precision.
  void note_margin(const Tensor& distances) {
    outcome_.margin = std::min(outcome_.margin, where(distances > 1e-12, distances, inf).min().item<double>());
  }

  Layer conv(bool keeps_shape) {
    const Shape in = probe_.shape();
    const std::int64_t pixels = in[0] * in[2] * in[3];
    std::int64_t kernel = trial_.pick({1, 3, 3, 5});
    std::int64_t channels =
        keeps_shape ? in[1] : std::min(pick_channels(trial_), std::max<std::int64_t>(most_elements_ / pixels, 1));
    while (kernel > 1 && in.numel() * channels * kernel * kernel > 40 * most_elements_) kernel -= 2;
    ConvOptions options{.stride = keeps_shape || trial_.chance(0.75) ? 1 : 2, .padding = kernel / 2};
    if (trial_.chance(0.07)) options.groups = channels = in[1];
    const Shape filters{channels, in[1] / options.groups, kernel, kernel};
    const Tensor weight = learnt(filters, 2 / std::sqrt(filters.product(1, 4)));
    const Tensor bias = trial_.chance(0.7) ? learnt({channels}) : Tensor{};
    text_ << ", " << filters;
    return [=](const Tensor& x) { return conv2d(x, weight, bias, options); };
  }

  Layer activation() {
    return [this, is_capped = trial_.chance(0.3)](const Tensor& x) {
      if (is_measuring_) note_margin(minimum(x.abs(), (x - 6).abs()));
      return is_capped ? relu6(x) : relu(x);
    };
  }

  Layer norm() {
    nn::BatchNorm2d layer{probe_.size(1), {.eps = 0.1, .affine = false}};
    layer.to(dtype_);
    layer.to(device_);
    layer.train(trial_.chance(0.8) && probe_.numel() > probe_.size(1));
    if (trial_.chance(0.8)) {
      layer.weight = nn::Parameter(placed(trial_.values({probe_.size(1)})) * 2);
      layer.bias = nn::Parameter(placed(trial_.values({probe_.size(1)})));
    }
    for (const Tensor& each : layer.parameters()) parameters_.push_back(each);
    statistics_.push_back(layer.stats.var);
    return [layer](const Tensor& x) mutable { return layer(x); };
  }

  void add_max_pool() {
    add("max_pool", [this, pool = Pooling::pick(trial_, probe_.shape(), false)](const Tensor& x) {
      if (is_measuring_) note_margin(plain::max_pool_lead(x, pool.windows));
      return pool.maximum(x);
    });
  }

  void add_layer() {
    switch (trial_.integer(0, 11)) {
      case 0:
      case 1:
      case 2:
        add("conv", conv(false));
        if (trial_.chance(0.25)) add_observer();
        if (trial_.chance(0.3)) add("batch_norm", norm());
        if (trial_.chance(0.7)) add("activation", activation());
        if (trial_.chance(0.5)) add_max_pool();
        return;
      case 3:
        add("residual", [inner = conv(true), is_first = trial_.chance(0.5)](const Tensor& x) {
          return is_first ? inner(x) + x : x + inner(x);
        });
        return add("activation", activation());
      case 4:
        return add("block", [inner = conv(true), normalize = norm(), activate = activation()](const Tensor& x) {
          return x + activate(normalize(inner(x)));
        });
      case 5:
        return add("twice", [inner = conv(true)](const Tensor& x) { return inner(inner(x)); });
      case 6:
        return add("batch_norm", norm());
      case 7:
        if (trial_.chance(0.5)) return add_max_pool();
        return add("avg_pool",
                   [pool = Pooling::pick(trial_, probe_.shape(), false)](const Tensor& x) { return pool.average(x); });
      case 8:
        return add("lrn", [](const Tensor& x) { return local_response_norm(x, 5, {.alpha = 0.5}); });
      case 9:
        return add_observer();
      default:
        return add_general_op();
    }
  }

  /// A value with a handle must be stored, and a read ends a plan early.
  void add_observer() {
    const bool reads = trial_.chance(0.4);
    add(reads ? "read" : "hold", [this, reads](const Tensor& x) {
      if (reads_ != nullptr) reads ? reads_->push_back(x.to_vector<double>()) : held_.push_back(x);
      return x;
    });
  }

  /// One that knows nothing of images, and here meets them channels-last.
  void add_general_op() {
    const Shape shape = probe_.shape();
    const int dim = trial_.dim_of(shape);
    const std::string along = " along " + std::to_string(dim);
    Shape broadcast = shape;
    for (int each = 0; each < 4; ++each) broadcast.set(each, trial_.chance(0.5) ? 1 : shape[each]);
    switch (trial_.integer(0, 9)) {
      case 0:
        return add("dropout", [](const Tensor& x) { return dropout(x, 0.25); });
      case 1:
        return add("slice" + along, [dim, start = trial_.integer(0, shape[dim] / 2), step = trial_.integer(1, 2)](
                                        const Tensor& x) { return x.slice(dim, start, INT64_MAX, step); });
      case 2:
        return add("transpose" + along, [dim](const Tensor& x) { return x.transpose(dim, 3 - dim); });
      case 3:
        return add("reshape", [=](const Tensor& x) { return x.reshape({shape[0], shape[2], shape[3], shape[1]}); });
      case 4:
        return add("scale", [gain = learnt(broadcast, 2)](const Tensor& x) { return x * gain + x.tanh(); });
      case 5:
        return add("centre" + along, [dim](const Tensor& x) { return x - x.mean(dim, true) / 2; });
      case 6:
        return add("softmax" + along, [dim](const Tensor& x) { return x + x.softmax(dim); });
      case 7:
        return add("index_select" + along, [dim, index = trial_.indices(shape[dim], shape[dim]).to(device_)](
                                               const Tensor& x) { return x.index_select(dim, index); });
      case 8:
        return add("crop", [=, top = trial_.indices(shape[0], std::min<std::int64_t>(shape[2], 2)).to(device_)](
                               const Tensor& x) { return crop(x, top, top * 0, {shape[2], shape[3]}, top == 0); });
      default:
        return add("gate", [](const Tensor& x) { return x * adaptive_avg_pool2d(x, 1).tanh() + x; });
    }
  }

  void add_head() {
    const std::int64_t features = probe_.shape().product(1, 4);
    add("dense", [weight = learnt({5, features}, 2 / std::sqrt(features))](const Tensor& x) {
      return linear(x.flatten(1), weight);
    });
  }

  Trial trial_;
  Device device_;
  DType dtype_;
  std::int64_t most_elements_ = by_pace(trial_.pick({5'000, 5'000, 60'000}), 10'000, 600);
  Tensor input_, probe_, gradient_;
  std::vector<Layer> layers_;
  std::vector<Tensor> parameters_, statistics_, held_;
  std::ostringstream text_;
  Outcome outcome_;
  Reads* reads_ = nullptr;
  bool is_measuring_ = false;
};

void check_reads(const Reads& actual, const Reads& expected, double allowed) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t read = 0; read < actual.size(); ++read) {
    CAPTURE(read, actual[read].size());
    CHECK(relative_error(actual[read], expected[read]) <= allowed);
  }
}

Outcome op_by_op(const Trial& trial, Device device, DType dtype) {
  set_flush_every_op(true);
  Outcome outcome = RandomStack(trial, device, dtype).train(dtype == float64);
  set_flush_every_op(false);
  return outcome;
}

}  // namespace

TEST_CASE("random stacks of layers agree with flushing after every op, and with float64", "[images]") {
  const std::string algorithm = GENERATE("auto", "library", "direct", "winograd", "sparse");
  with_algorithm(algorithm, [&] {
    const Device device = subject().device;
    int clear_trials = 0;
    for_each_image_trial(algorithm == "auto"      ? 36
                         : algorithm == "library" ? 6
                                                  : 18,
                         [&](Trial& trial) {
                           for (int skipped = 0; skipped < algorithm.front(); ++skipped)
                             trial.real();  // Each algorithm gets other stacks.
                           const Outcome exact = op_by_op(trial, {}, float64);
                           INFO(exact.layers << "; margin " << exact.margin);
                           const bool is_clear = exact.margin > 1e-5;
                           clear_trials += is_clear ? 1 : 0;

                           const Outcome fused = RandomStack(trial, device, float32).train(false);
                           for (const Outcome& other : {exact, op_by_op(trial, device, float32)}) {
                             check_reads(fused.forward, other.forward, 1e-4);
                             if (is_clear) check_reads(fused.trained, other.trained, 1e-4);
                           }
                           check_reads(RandomStack(trial, device, float32).train(false).trained, fused.trained, 0);
                           if (algorithm == "auto")
                             check_reads(RandomStack(trial, device, float64).train(false).trained, exact.trained,
                                         1e-10);
                         });
    CHECK(clear_trials >= 2);
  });
}

}  // namespace hayate::test
