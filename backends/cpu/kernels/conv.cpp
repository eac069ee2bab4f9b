// Chooses how each pass of a convolution is computed, from its shapes alone.
#include "cpu/kernels/conv.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/instruction_set.hpp"
#include "cpu/kernels/kernels.hpp"
#include "planner/winograd.hpp"

namespace hayate::cpu {
namespace {

using planner::ConvAlgorithm;

#define HAYATE_FORMULA inline
#include "formulas/conv.inc"

// Costs are in cycles of a core that starts two multiply-adds of a vector in each.
Index vector_lanes() {
  const InstructionSet set = instruction_set();
  return set == InstructionSet::avx512 ? 16 : set == InstructionSet::avx2 ? 8 : 4;
}

double vectors_in(Index floats) { return static_cast<double>(divide_up(floats, vector_lanes())); }

// For one of A's elements against a row of B. A single vector is bound by its loads.
double row_cycles(Index width) { return std::max(0.55 * vectors_in(width), 0.75); }

Sliding pass_of(Op op, const Sliding& conv) { return op == Op::conv_input_gradient ? planner::reversed(conv) : conv; }

double direct_cycles(Op op, const Sliding& conv) {
  const Sliding pass = pass_of(op, conv);
  const double products = 1.0 * conv.images * conv.output_pixels() * conv.taps() * pass.in_channels;
  return products * row_cycles(pass.out_channels) +
         3 * vectors_in(pass.out_channels) * conv.images * pass.output_pixels();
}

double winograd_cycles(Op op, const Sliding& conv) {
  const Sliding pass = pass_of(op, conv);
  const auto tiles =
      static_cast<double>(pass.images * divide_up(pass.rows.outputs, 4) * divide_up(pass.columns.outputs, 4));
  const double points = (pass.rows.kernel + 3) * (pass.rows.kernel + 3);
  // A last vector that is not whole goes through a copy.
  const auto transform = [](Index channels) {
    return 7 * vectors_in(channels) + (channels % vector_lanes() > 0 ? 8 : 0);
  };
  const double per_tile =
      6 + pass.in_channels * row_cycles(pass.out_channels) + transform(pass.in_channels) + transform(pass.out_channels);
  return points * (tiles * per_tile + 8 * pass.in_channels * vectors_in(pass.out_channels));
}

// Our kernels pad a copy of the image, and tabulate each of a stride's phases.
bool suits_direct(const Sliding& conv) {
  const auto is_modest = [](const planner::Slide& slide) {
    return slide.stride <= 8 && slide.extent() <= 64 && slide.padding <= 64;
  };
  return conv.groups == 1 && is_modest(conv.rows) && is_modest(conv.columns);
}

ConvAlgorithm choose(Op op, const Sliding& conv, bool allows_winograd) {
  const ConvAlgorithm requested = planner::requested_conv_algorithm();
  if (requested == ConvAlgorithm::library || !suits_direct(conv)) return ConvAlgorithm::library;
  if (requested == ConvAlgorithm::direct || !allows_winograd || !suits_winograd(conv)) return ConvAlgorithm::direct;
  const bool is_faster = winograd_cycles(op, conv) < direct_cycles(op, conv);
  return requested == ConvAlgorithm::winograd || is_faster ? ConvAlgorithm::winograd : ConvAlgorithm::direct;
}

void add_finish(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const planner::Finish& finish = primitive.finish;
  if (finish.is_empty()) return;
  const Index count = primitive.output.shape.numel();
  const auto element_bytes = static_cast<Index>(size_of(primitive.node.dtype));
  // It works in place, so only one thread may do each part: it gives no cycles, which would allow replicas.
  tasks.add(tasks.parts_for({static_cast<double>(count) / 4, count}),
            [=, loop = finish_loop(finish, primitive.node.dtype), out = primitive.output.storage](const Frame& frame,
                                                                                                  Part part) {
              const auto at = [&](StorageId id) {
                return id == planner::no_storage ? nullptr : frame.at<std::byte>(id);
              };
              const Range share = part.of(count);
              Finisher{loop, element_bytes, at(out), at(finish.addend), at(finish.gate)}(share.begin, share.size());
            });
}

template <class T>
void add_by_definition(const planner::Primitive& primitive, const Sliding& conv, TaskBuilder& tasks) {
  const Index count = primitive.output.shape.numel();
  tasks.add(tasks.parts_for({conv.multiplications(), count}), [=](const Frame& frame, Part part) {
    const T* first = frame.at<T>(primitive.inputs[0].storage);
    const T* second = frame.at<T>(primitive.inputs[1].storage);
    const T* bias = primitive.inputs.size() > 2 ? frame.at<T>(primitive.inputs[2].storage) : nullptr;
    T* out = frame.at<T>(primitive.output.storage);
    const Range share = part.of(count);
    for (Index i = share.begin; i < share.end; ++i) {
      const double sum = conv_pass_at(primitive.node.op, conv, first, second, static_cast<int>(i));
      out[i] = static_cast<T>(bias == nullptr ? sum : sum + bias[i % conv.out_channels]);
    }
  });
}

}  // namespace

bool prefers_sparse_gradient(const Sliding& conv, double nonzeros, bool allows_winograd) {
  if (conv.images == 0 || !suits_direct(conv) || conv.columns.dilation > 1) return false;
  if (const ConvAlgorithm requested = planner::requested_conv_algorithm(); requested != ConvAlgorithm::any) {
    return requested == ConvAlgorithm::sparse;
  }
  // It reads the image at random, once for each filter, and is bound by those loads.
  const auto padded = [](const planner::Slide& slide) { return slide.inputs + 2 * slide.padding; };
  const double image_bytes = 4.0 * padded(conv.rows) * padded(conv.columns) * conv.in_channels;
  const double per_load = image_bytes <= 32e3 ? 1 : image_bytes <= 400e3 ? 1.5 : 4;
  const double patch = conv.rows.kernel * vectors_in(Index{conv.columns.kernel} * conv.in_channels);
  const double cycles =
      1.0 * conv.images * conv.out_channels * (nonzeros * (1 + std::max(4.0, patch * per_load)) + 2 * patch + 30);
  constexpr Op op = Op::conv_weight_gradient;
  const bool is_winograd = choose(op, conv, allows_winograd) == ConvAlgorithm::winograd;
  const double unpooling = 4.0 * conv.images * conv.output_pixels() * vectors_in(conv.out_channels);
  return cycles < (is_winograd ? winograd_cycles(op, conv) : direct_cycles(op, conv) + unpooling);
}

void add_conv_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.output.shape.numel() == 0) return;
  const Op op = primitive.node.op;
  const Sliding conv = sliding_of(primitive);
  const auto add = [&](Stage stage, double cycles, std::string_view algorithm) {
    stage.cycles = cycles;
    tasks.add(std::move(stage), algorithm);
  };
  if (op == Op::conv_weight_gradient && primitive.inputs.size() > 2) {
    return add(sparse_weight_gradient(primitive), direct_cycles(op, conv) / 2, "nonzeros");
  }

  const ConvAlgorithm algorithm = choose(op, conv, tasks.allows_winograd());
  if (primitive.node.dtype == float64 || conv.images == 0) {
    planner::with_real_type(primitive.node.dtype, [&]<class T>(T) { add_by_definition<T>(primitive, conv, tasks); });
  } else if (algorithm == ConvAlgorithm::winograd) {
    return add(winograd_conv(primitive, tasks), winograd_cycles(op, conv), "Winograd");
  } else if (algorithm == ConvAlgorithm::direct) {
    return add(direct_conv(primitive, tasks), direct_cycles(op, conv), "patches");
  } else {
    add_onednn_conv(primitive, tasks);
  }
  add_finish(primitive, tasks);
}

}  // namespace hayate::cpu
