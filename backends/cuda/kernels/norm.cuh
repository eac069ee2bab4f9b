// Sums over each channel, batch normalisation and local response normalisation.
#pragma once

#include "cuda/kernels/cooperation.cuh"
#include "cuda/kernels/images.cuh"

// NOLINTBEGIN(bugprone-implicit-widening-*): offsets are below 2^31, and a GPU takes longer over 64 bits
namespace hayate::cuda {

#include "formulas/norm.inc"

/// What the three tasks know of their primitive.
struct NormOperands {
  static NormOperands of(const planner::Primitive& primitive) {
    NormOperands operands{primitive.node.op,          primitive.node.dtype, primitive.node.first_scalar, {},
                          ImageResult::of(primitive), primitive.second};
    for (int i = 0; i < backend::max_inputs; ++i) operands.inputs[i] = primitive.storage_of(i);
    return operands;
  }

  Op op;
  DType dtype;
  int first_scalar;
  StorageId inputs[backend::max_inputs];
  ImageResult result;
  StorageId second;
};

/// Each block sums its run of pixels, and the last of a span to finish adds the runs in order.
struct ChannelSumsTask : NormOperands {
  static constexpr TaskKind kind = TaskKind::channel_sums;
  static constexpr unsigned span = ChannelMap::widest_span;
  static constexpr unsigned warps = threads_per_block / warp_size;

  struct Sums {
    double plain;
    double weighted;
  };

  __device__ void run(const Block& block) const {
    with_real_type(dtype, [&](auto type) { run_as<decltype(type)>(block); });
  }

  template <class T>
  __device__ void run_as(const Block& block) const {
    const ChannelMap::Place place = map.place_of(block);
    const T* centres = op == Op::channel_sum ? nullptr : block.at<T>(inputs[op == Op::normalize_sums ? 2 : 0]);
    Sums own[4]{};
    if (op == Op::channel_sum) add_run<Op::channel_sum>(block, place, centres, own);
    if (op == Op::channel_moments) add_run<Op::channel_moments>(block, place, centres, own);
    if (op == Op::normalize_sums) add_run<Op::normalize_sums>(block, place, centres, own);

    HAYATE_ROLLED
    for (unsigned lanes = map.lanes(); lanes < warp_size; lanes *= 2) {
      for (Sums& sums : own) {
        sums.plain += from_lane_xor(sums.plain, lanes);
        if (op != Op::channel_sum) sums.weighted += from_lane_xor(sums.weighted, lanes);
      }
    }
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned warp = threadIdx.x / warp_size;
    for (unsigned k = 0; k < 4 && lane < map.lanes(); ++k) exchange<Sums>()[warp * span + 4 * lane + k] = own[k];
    // From here on, a thread's place in its warp is its channel in the span.
    const unsigned channel = place.span * 4 * map.lanes() + lane;
    const bool has_channel = lane < 4 * map.lanes() && channel < map.channels;
    Sums total = over_warps(has_channel);
    if (runs > 1) {
      Sums* of_runs = block.at<Sums>(partials) + (place.span * runs * span + lane);
      if (warp == 0) of_runs[place.run * span] = total;
      if (!is_last_to_finish(block.ticket(tickets, place.span), runs)) return;
      total = {};
      HAYATE_OVERLAPPED
      for (unsigned run = warp; run < runs; run += warps) {
        total.plain += read_partial(&of_runs[run * span].plain);
        total.weighted += read_partial(&of_runs[run * span].weighted);
      }
      exchange<Sums>()[threadIdx.x] = total;
      total = over_warps(has_channel);
    }
    if (warp != 0 || !has_channel) return;

    const double inverse = op != Op::normalize_sums ? 0
                                                    : inverse_deviation(block.at<T>(inputs[3])[channel],
                                                                        block.scalars(first_scalar)->real());
    const ChannelResults results = channel_results(op, total.plain, total.weighted,
                                                   centres == nullptr ? 0 : centres[channel], map.pixels, inverse);
    block.at<T>(result.storage)[channel] = static_cast<T>(results.first);
    if (second != no_storage) block.at<T>(second)[channel] = static_cast<T>(results.second);
  }

  template <Op which, class T>
  __device__ void add_run(const Block& block, const ChannelMap::Place& place, const T* centres, Sums (&own)[4]) const {
    if (place.count <= 0) return;
    const Quad<T> centre = which == Op::channel_sum ? Quad<T>{} : load_quad(centres + place.channel, place.count);
    const T* first = block.at<T>(inputs[0]);
    const T* other = block.at<T>(inputs[which == Op::normalize_sums ? 1 : 0]);
    constexpr unsigned at_once = which == Op::normalize_sums ? 2 : 4;
    HAYATE_ROLLED
    for (unsigned turn = 0; turn < map.turns; turn += at_once) {
      Quad<T> a[at_once];
      Quad<T> b[at_once]{};
      bool is_present[at_once];
      HAYATE_UNROLL
      for (unsigned i = 0; i < at_once; ++i) {
        const Elements elements = map.elements_at(place, turn + i);
        is_present[i] = elements.count > 0;
        a[i] = load_quad(first + elements.first, elements.count);
        if (which == Op::normalize_sums) b[i] = load_quad(other + elements.first, elements.count);
      }
      HAYATE_UNROLL
      for (unsigned i = 0; i < at_once; ++i) {
        for (int k = 0; k < 4 && is_present[i]; ++k)
          add_to_channel<which>(own[k].plain, own[k].weighted, a[i].at[k], b[i].at[k], centre.at[k]);
      }
    }
  }

  /// Of the sums that each warp has put in the exchange. Only the first warp gets it.
  static __device__ Sums over_warps(bool has_channel) {
    __syncthreads();
    Sums total{};
    for (unsigned i = threadIdx.x; i < warps * span && threadIdx.x < span && has_channel; i += span) {
      total.plain += exchange<Sums>()[i].plain;
      total.weighted += exchange<Sums>()[i].weighted;
    }
    __syncthreads();
    return total;
  }

  ChannelMap map;
  unsigned runs = 1;
  StorageId partials = no_storage;
  Entries<unsigned> tickets{};
};

struct NormalizeTask : NormOperands {
  static constexpr TaskKind kind = TaskKind::normalize;
  static constexpr int at_once = 2;

  __device__ void run(const Block& block) const {
    with_real_type(dtype, [&](auto type) { run_as<decltype(type)>(block); });
  }

  template <class T>
  __device__ void run_as(const Block& block) const {
    const ChannelMap::Place place = map.place_of(block);
    if (place.count <= 0) return;
    const bool is_forward = op == Op::normalize;
    const auto epsilon = static_cast<T>(block.scalars(first_scalar)->real());
    Quad<T> numbers[5]{};
    HAYATE_UNROLL
    for (int i = 0; i < 5; ++i) {
      const StorageId storage = inputs[i + (is_forward ? 1 : 2)];
      if (storage != no_storage) numbers[i] = load_quad(block.at<T>(storage) + place.channel, place.count);
    }
    ChannelFactors<T> factors[4];
    HAYATE_UNROLL
    for (int k = 0; k < 4; ++k) {
      const auto number = [&](int i) { return numbers[i].at[k]; };
      factors[k] = is_forward ? normalize_factors(number(0), number(1), number(2), number(3), epsilon)
                              : normalize_gradient_factors(number(0), number(1), number(2), number(3), number(4),
                                                           epsilon, static_cast<T>(map.pixels));
    }

    const T* first = block.at<T>(inputs[0]);
    const T* images = block.at<T>(inputs[is_forward ? 0 : 1]);
    HAYATE_ROLLED
    for (unsigned turn = 0; turn < map.turns; turn += at_once) {
      Elements elements[at_once];
      Quad<T> values[at_once];
      Quad<T> gradients[at_once]{};
      HAYATE_UNROLL
      for (int i = 0; i < at_once; ++i) {
        elements[i] = map.elements_at(place, turn + i);
        values[i] = load_quad(images + elements[i].first, elements[i].count);
        if (!is_forward) gradients[i] = load_quad(first + elements[i].first, elements[i].count);
      }
      HAYATE_UNROLL
      for (int i = 0; i < at_once; ++i) {
        values[i] = quad_of([&](int k) {
          return is_forward ? factors[k].normalized(values[i].at[k])
                            : factors[k].gradient(gradients[i].at[k], values[i].at[k]);
        });
      }
      result.store(block, elements, values);
    }
  }

  ChannelMap map;
};

struct LrnTask : NormOperands {
  static constexpr TaskKind kind = TaskKind::lrn;

  __device__ void run(const Block& block) const {
    with_real_type(dtype, [&](auto type) { run_as<decltype(type)>(block); });
  }

  template <class T>
  __device__ void run_as(const Block& block) const {
    const ChannelMap::Place place = map.place_of(block);
    const Elements elements = map.elements_at(place);
    if (elements.count <= 0) return;
    const LocalResponse<T> rule(block.scalars(first_scalar), size);
    const T* images = block.at<T>(inputs[op == Op::lrn ? 0 : 1]) + elements.first;
    const Quad<T> x = load_quad(images, elements.count);
    const Quad<T> squares = sum_products(images, images, place, rule.before(size), rule.after(size));
    const Quad<T> bases = quad_of([&](int k) { return rule.base(squares.at[k]); });
    const Quad<T> factors = factors_of(rule, bases);

    Quad<T> value = quad_of([&](int k) { return x.at[k] * factors.at[k]; });
    if (op == Op::lrn_backward) {
      const T* gradients = block.at<T>(inputs[0]) + elements.first;
      const Quad<T> g = load_quad(gradients, elements.count);
      const Quad<T> gathered =
          sum_products(gradients, block.at<T>(inputs[2]) + elements.first, place, rule.after(size), rule.before(size));
      value = quad_of([&](int k) { return rule.gradient(g.at[k], x.at[k], factors.at[k], gathered.at[k]); });
    } else if (second != no_storage) {
      store_quad(quad_of([&](int k) { return value.at[k] / bases.at[k]; }), block.at<T>(second) + elements.first,
                 elements.count);
    }
    result.store(block, elements, value);
  }

  template <class T>
  static __device__ __noinline__ T any_factor(LocalResponse<T> rule, T base) {
    return rule.factor(base);
  }
  template <class T>
  static __device__ Quad<T> factors_of(const LocalResponse<T>& rule, const Quad<T>& bases) {
    if (rule.has_usual_beta()) return quad_of([&](int k) { return rule.usual_factor(bases.at[k]); });
    return quad_of([&](int k) { return any_factor(rule, bases.at[k]); });
  }

  /// Of a * b over each channel's window, a quad at a time. Both point at the thread's first channel.
  template <class T>
  [[nodiscard]] __device__ static Quad<T> sum_products(const T* a, const T* b, const ChannelMap::Place& place,
                                                       int before, int after) {
    Quad<T> sums{};
    const int end = std::min(place.count, after + 4);
    for (int start = -std::min(static_cast<int>(place.channel), (before + 3) / 4 * 4); start < end; start += 4) {
      const Quad<T> terms = pairwise(load_quad(a + start, place.count - start),
                                     load_quad(b + start, place.count - start), [](T x, T y) { return x * y; });
      HAYATE_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int distance = start + i / 4 - i % 4;
        if (distance >= -before && distance <= after) sums.at[i % 4] += terms.at[i / 4];
      }
    }
    return sums;
  }

  ChannelMap map;
  int size;
};

inline void add_norm_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const NormOperands operands = NormOperands::of(primitive);
  const Shape& images = primitive.inputs[0].shape;
  // So many pixels for each thread, in whole groups, that each multiprocessor has about `blocks`.
  const auto map_for = [&](Index blocks, Index group) {
    const Index turns = divide_up(ChannelMap::of(images).blocks(), blocks * tasks.multiprocessors());
    return ChannelMap::of(images, planner::round_up(turns, group));
  };
  if (operands.op == Op::lrn || operands.op == Op::lrn_backward) {
    const LrnTask task{operands, ChannelMap::of(images), primitive.node.attributes[0]};
    tasks.add(task, task.map.blocks());
  } else if (operands.op == Op::normalize || operands.op == Op::normalize_backward) {
    const NormalizeTask task{operands, map_for(4, NormalizeTask::at_once)};
    tasks.add(task, task.map.blocks());
  } else {
    ChannelSumsTask task{operands, map_for(2, 4)};
    task.runs = static_cast<unsigned>(task.map.runs());
    if (task.runs > 1) {
      task.partials = tasks.scratch(task.map.blocks() * ChannelSumsTask::span * Index{sizeof(ChannelSumsTask::Sums)});
      task.tickets = tasks.tickets(task.map.spans.value);
    }
    Task& added = tasks.add(task, task.map.blocks());
    if (task.runs > 1) added.writes.push_back(task.partials);
  }
}

}  // namespace hayate::cuda
// NOLINTEND(bugprone-implicit-widening-*)
