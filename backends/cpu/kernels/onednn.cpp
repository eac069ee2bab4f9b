// All use of oneDNN, from 2.6 to 3.x.
#include <dnnl_debug.h>
#include <omp.h>

#include <array>
#include <dnnl.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "cpu/instruction_set.hpp"
#include "cpu/kernels/conv.hpp"
#include "cpu/kernels/plain_product.hpp"
#include "hayate/error.hpp"

namespace hayate::cpu {
namespace {

// oneDNN refuses this once the host program has used it, and is then the host's to cap.
bool cap_instruction_set() {
  if (instruction_set() == InstructionSet::avx512) return true;
  const bool has_avx2 = instruction_set() == InstructionSet::avx2;
  return dnnl_set_max_cpu_isa(has_avx2 ? dnnl_cpu_isa_avx2 : dnnl_cpu_isa_sse41) == dnnl_success;
}

// Makes `call` with our instruction set and thread count.
template <class Call>
auto in_onednn(std::string_view op, int threads, Call call) {
  [[maybe_unused]] static const bool is_capped = cap_instruction_set();
  struct CallersThreads {
    ~CallersThreads() { omp_set_num_threads(count); }
    int count = omp_get_max_threads();
  } const restored;
  omp_set_num_threads(threads);
  try {
    return call();
  } catch (const dnnl::error& error) {
    throw Error(op, std::string("oneDNN failed: ") + error.what() + ": " + dnnl_status2str(error.status));
  }
}

using Description = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;

// Images stay channels-last. Filters are reordered to and from the layout that oneDNN picks.
class Convolution {
 public:
  explicit Convolution(const planner::Primitive& primitive) : op_(primitive.node.op) {
    const Sliding conv = sliding_of(primitive);
    const auto described = [](const dnnl::memory::dims& sizes, Tag tag) {
      return Description(sizes, dnnl::memory::data_type::f32, tag);
    };
    dnnl::memory::dims filters{conv.out_channels / conv.groups, conv.in_channels / conv.groups, conv.rows.kernel,
                               conv.columns.kernel};
    if (conv.groups > 1) filters.insert(filters.begin(), conv.groups);
    in_ = described({conv.images, conv.in_channels, conv.rows.inputs, conv.columns.inputs}, Tag::nhwc);
    out_ = described({conv.images, conv.out_channels, conv.rows.outputs, conv.columns.outputs}, Tag::nhwc);
    our_filters_ = described(filters, conv.groups > 1 ? Tag::gohwi : Tag::ohwi);
    if (primitive.inputs.size() > 2) bias_ = described({conv.out_channels}, Tag::x);
    choose(conv, described(filters, Tag::any));

    const auto [from, to] =
        op_ == Op::conv_weight_gradient ? std::pair(filters_, our_filters_) : std::pair(our_filters_, filters_);
    reorder_ = dnnl::reorder(dnnl::reorder::primitive_desc(engine_, from, engine_, to));
  }

  [[nodiscard]] std::size_t filter_bytes() const { return filters_.get_size(); }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_.get_size(); }

  struct Addresses {
    void *first, *second, *bias, *result, *filters, *scratch;
  };

  void run(const Addresses& at) const {
    dnnl::stream stream(engine_);
    const auto memory = [&](const Description& description, void* data) {
      return dnnl::memory(description, engine_, data);
    };
    dnnl::memory filters = memory(filters_, at.filters);
    dnnl::memory ours = memory(our_filters_, op_ == Op::conv_weight_gradient ? at.result : at.second);
    std::unordered_map<int, dnnl::memory> arguments{{DNNL_ARG_SCRATCHPAD, memory(scratch_, at.scratch)}};
    if (op_ == Op::conv) {
      arguments.insert({{DNNL_ARG_SRC, memory(in_, at.first)},
                        {DNNL_ARG_WEIGHTS, filters},
                        {DNNL_ARG_DST, memory(out_, at.result)}});
      if (at.bias != nullptr) arguments.emplace(DNNL_ARG_BIAS, memory(bias_, at.bias));
    } else if (op_ == Op::conv_input_gradient) {
      arguments.insert({{DNNL_ARG_DIFF_DST, memory(out_, at.first)},
                        {DNNL_ARG_WEIGHTS, filters},
                        {DNNL_ARG_DIFF_SRC, memory(in_, at.result)}});
    } else {
      arguments.insert({{DNNL_ARG_DIFF_DST, memory(out_, at.first)},
                        {DNNL_ARG_SRC, memory(in_, at.second)},
                        {DNNL_ARG_DIFF_WEIGHTS, filters}});
    }
    if (op_ != Op::conv_weight_gradient) reorder_.execute(stream, ours, filters);
    pass_.execute(stream, arguments);
    if (op_ == Op::conv_weight_gradient) reorder_.execute(stream, filters, ours);
    stream.wait();
  }

 private:
  void choose(const Sliding& conv, const Description& any_filters) {
    const dnnl::memory::dims strides{conv.rows.stride, conv.columns.stride};
    const dnnl::memory::dims gaps{conv.rows.dilation - 1, conv.columns.dilation - 1};
    const dnnl::memory::dims padding{conv.rows.padding, conv.columns.padding};
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);

    // Version 3 dropped the descriptor between the arguments and the primitive's own.
    const auto describe = [&]<class Pass>(std::type_identity<Pass> /*pass*/, const auto& operands,
                                          const auto&... forward) {
      return std::apply(
          [&](const auto&... each) {
#if DNNL_VERSION_MAJOR >= 3
            return typename Pass::primitive_desc(engine_, each..., strides, gaps, padding, padding, forward...,
                                                 attributes);
#else
            const typename Pass::desc pass(each..., strides, gaps, padding, padding);
            return typename Pass::primitive_desc(pass, attributes, engine_, forward...);
#endif
          },
          operands);
    };
    constexpr auto direct = dnnl::algorithm::convolution_direct;
    const auto forward = describe(std::type_identity<dnnl::convolution_forward>{},
                                  std::tuple(dnnl::prop_kind::forward_training, direct, in_, any_filters, bias_, out_));
    const auto take = [&](const auto& pass, const Description& filters) {
      filters_ = filters;
      scratch_ = pass.scratchpad_desc();
      pass_ = dnnl::primitive(pass);
    };
    const std::tuple backward(direct, in_, any_filters, out_);
    if (op_ == Op::conv) {
      take(forward, forward.weights_desc());
    } else if (op_ == Op::conv_input_gradient) {
      const auto pass = describe(std::type_identity<dnnl::convolution_backward_data>{}, backward, forward);
      take(pass, pass.weights_desc());
    } else {
      const auto pass = describe(std::type_identity<dnnl::convolution_backward_weights>{}, backward, forward);
      take(pass, pass.diff_weights_desc());
    }
  }

  Op op_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  Description in_, out_, bias_, our_filters_, filters_, scratch_;
  dnnl::primitive pass_;
  dnnl::reorder reorder_;
};

}  // namespace

void onednn_product(const ProductShape& shape, const float* a, const float* b, float* c, int threads) {
  in_onednn("matmul", threads, [&] {
    dnnl::error::wrap_c_api(dnnl_sgemm(shape.transpose_a ? 'T' : 'N', shape.transpose_b ? 'T' : 'N', shape.rows,
                                       shape.columns, shape.inner, 1, a, shape.transpose_a ? shape.rows : shape.inner,
                                       b, shape.transpose_b ? shape.inner : shape.columns, 0, c, shape.columns),
                            "sgemm");
  });
}

void add_onednn_conv(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const int threads = tasks.threads();
  const auto conv = in_onednn("conv2d", threads, [&] { return std::make_shared<const Convolution>(primitive); });
  const std::array storages{primitive.storage_of(0),
                            primitive.storage_of(1),
                            primitive.storage_of(2),
                            primitive.output.storage,
                            tasks.scratch(conv->filter_bytes()),
                            tasks.scratch(conv->scratch_bytes())};
  Task& task = tasks.add(1, [=](const Frame& frame, Part) {
    const auto at = [&](int i) { return storages[i] == planner::no_storage ? nullptr : frame.at<void>(storages[i]); };
    in_onednn("conv2d", threads, [&] { conv->run({at(0), at(1), at(2), at(3), at(4), at(5)}); });
  });
  task.name += " by oneDNN";
  task.starts_threads = true;
}

}  // namespace hayate::cpu
