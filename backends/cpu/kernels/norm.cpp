// Sums over each channel, and batch normalisation. A line is as many pixels as make whole vectors, with each channel's
// numbers repeated along it, so that plain loops vectorise for any number of channels. Row-major images go a plane at
// a time instead.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/norm.cpp"
#include "cpu/kernels/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/norm.inc"

struct Lines {
  explicit Lines(const planner::Operand& operand) : Lines(operand.shape, operand.layout) {}
  Lines(const Shape& images, backend::Layout layout)
      : channels(images[1]),
        length(channels * (channels >= panel_width ? 1
                           : channels % strip == 0 ? divide_up(panel_width, channels)
                                                   : strip)),
        count(static_cast<double>(images[0] * images.product(2, 4))),
        plane(layout == planner::image_layout(images) ? 0 : images.product(2, 4)) {}

  template <class T>
  void repeat(T* numbers) const {
    for (Index i = channels; i < length; i += channels) std::copy_n(numbers, channels, numbers + i);
  }

  Index channels;
  Index length;
  double count;  // of each channel's values in the batch
  Index plane;   // its pixels, or 0 for channels-last
};

// Several lines at a time, since the sums are in memory.
template <Op op, int lines, class T>
HWY_INLINE void add_lines(const T* first, const T* second, Index length, double* HWY_RESTRICT plain,
                          double* HWY_RESTRICT weighted, const double* centres) {
  for (Index i = 0; i < length; ++i) {
    double own_plain = plain[i];
    double own_weighted = weighted[i];
    HAYATE_UNROLL
    for (int line = 0; line < lines; ++line) {
      add_to_channel<op>(own_plain, own_weighted, first[line * length + i], second[line * length + i], centres[i]);
    }
    plain[i] = own_plain;
    if constexpr (op != Op::channel_sum) weighted[i] = own_weighted;
  }
}

template <Op op, class T>
void add_plane(const T* first, const T* second, Index count, double centre, double& plain, double& weighted) {
  constexpr Index width = std::max<Index>(2 * lanes, 8);
  double plains[width]{};
  double weighteds[width]{};
  const Index whole = count / width * width;
  for (Index start = 0; start < whole; start += width) {
    for (Index i = 0; i < width; ++i)
      add_to_channel<op>(plains[i], weighteds[i], first[start + i], second[start + i], centre);
  }
  for (Index i = whole; i < count; ++i) add_to_channel<op>(plain, weighted, first[i], second[i], centre);
  plain += std::accumulate(plains, plains + width, 0.0);
  weighted += std::accumulate(weighteds, weighteds + width, 0.0);
}

// A slot's sums are a line each of plain sums, weighted sums and centres, and then its count of pixels.
template <Op op, class T>
struct ChannelSums {
  void operator()(const Share& share) const {
    const Index length = lines.length;
    const Index unit_pixels = std::max<Index>(lines.plane, 1);
    const Index start = share.units.begin * unit_pixels * lines.channels;
    const Index count = share.units.size() * unit_pixels * lines.channels;
    const T* first = share.at<T>(primitive.storage_of(0)) + start;
    const T* second = op == Op::normalize_sums ? share.at<T>(primitive.storage_of(1)) + start : first;
    auto* plain = reinterpret_cast<double*>(share.sums);
    double* weighted = plain + length;
    double* centres = weighted + length;
    if (share.is_first) {
      std::fill_n(plain, 3 * length + 1, 0.0);
      for (Index c = 0; c < lines.channels && op != Op::channel_sum; ++c) {
        centres[c] = op == Op::normalize_sums ? share.at<T>(primitive.storage_of(2))[c] : first[c * unit_pixels];
      }
      lines.repeat(centres);
    }
    centres[length] += static_cast<double>(share.units.size() * unit_pixels);
    if (lines.plane > 0) {
      for (Index i = 0, c = 0; i < count; i += lines.plane, c = c + 1 < lines.channels ? c + 1 : 0) {
        add_plane<op>(first + i, second + i, lines.plane, centres[c], plain[c], weighted[c]);
      }
      return;
    }

    constexpr int at_once = 4;
    Index i = 0;
    for (; i + at_once * length <= count; i += at_once * length) {
      add_lines<op, at_once>(first + i, second + i, length, plain, weighted, centres);
    }
    for (; i < count; i += length)
      add_lines<op, 1>(first + i, second + i, std::min(length, count - i), plain, weighted, centres);
  }

  void operator()(const Frame& frame, const SlotSums& sums, Part part) const {
    const Index length = lines.length;
    const Range channels = part.of(lines.channels);
    for (Index c = channels.begin; c < channels.end; ++c) {
      const double centre = sums.of<double>(0)[2 * length + c];
      double plain = 0;
      double weighted = 0;
      for (int slot = 0; slot < sums.slots; ++slot) {
        const double* own = sums.of<double>(slot);
        double own_plain = 0;
        for (Index i = c; i < length; i += lines.channels) {
          own_plain += own[i];
          weighted += own[length + i];
        }
        plain += own_plain;
        if (op != Op::channel_moments) continue;
        const double shift = own[2 * length + c] - centre;
        plain += own[3 * length] * shift;
        weighted += shift * (2 * own_plain + own[3 * length] * shift);
      }
      const double inverse = op != Op::normalize_sums
                                 ? 0
                                 : inverse_deviation(frame.at<T>(primitive.storage_of(3))[c],
                                                     frame.scalars(primitive.node.first_scalar)->real());
      const ChannelResults results = channel_results(op, plain, weighted, centre, lines.count, inverse);
      frame.at<T>(primitive.output.storage)[c] = static_cast<T>(results.first);
      if (primitive.second != planner::no_storage) frame.at<T>(primitive.second)[c] = static_cast<T>(results.second);
    }
  }

  planner::Primitive primitive;
  Lines lines{primitive.inputs[0]};
};

template <bool is_forward, class T>
struct Normalizing {
  // Four lines: the means, scales, offsets and slopes.
  void find_factors(const Share& share, T* HWY_RESTRICT factors) const {
    const Index length = lines.length;
    const auto input = [&](int number) { return share.at<T>(primitive.storage_of(number + (is_forward ? 1 : 2))); };
    const T* mean = input(0);
    const T* variance = input(1);
    const T* weight = input(2);
    const T* bias_or_sums = input(3);
    const T* bias_sums = input(4);
    const auto epsilon = static_cast<T>(share.frame.scalars(primitive.node.first_scalar)->real());
    const auto count = static_cast<T>(lines.count);
    for (Index c = 0; c < lines.channels; ++c) {
      const ChannelFactors<T> own = is_forward
                                        ? normalize_factors(mean[c], variance[c], weight[c], bias_or_sums[c], epsilon)
                                        : normalize_gradient_factors(mean[c], variance[c], weight[c], bias_or_sums[c],
                                                                     bias_sums[c], epsilon, count);
      factors[c] = own.mean;
      factors[length + c] = own.scale;
      factors[2 * length + c] = own.offset;
      factors[3 * length + c] = own.slope;
    }
    for (int line = 0; line < 4; ++line) lines.repeat(factors + line * length);
  }

  static void apply(const T* first, const T* x, const T* factors, Index length, Index count, T* HWY_RESTRICT out) {
    for (Index i = 0; i < count; ++i) {
      const ChannelFactors<T> own{factors[i], factors[length + i], factors[2 * length + i], factors[3 * length + i]};
      out[i] = is_forward ? own.normalized(x[i]) : own.gradient(first[i], x[i]);
    }
  }

  static void apply(const T* first, const T* x, ChannelFactors<T> own, Index count, T* HWY_RESTRICT out) {
    for (Index i = 0; i < count; ++i) out[i] = is_forward ? own.normalized(x[i]) : own.gradient(first[i], x[i]);
  }

  void operator()(const Share& share) const {
    auto* factors = reinterpret_cast<T*>(share.workspace);
    find_factors(share, factors);
    const T* first = share.at<T>(primitive.storage_of(0));
    const T* x = share.at<T>(primitive.storage_of(is_forward ? 0 : 1));
    T* out = share.at<T>(primitive.output.storage);
    const Index length = lines.length;
    if (lines.plane > 0) {
      for (Index plane = share.units.begin * lines.channels; plane < share.units.end * lines.channels; ++plane) {
        const Index c = plane % lines.channels;
        const Index i = plane * lines.plane;
        apply(first + i, x + i, {factors[c], factors[length + c], factors[2 * length + c], factors[3 * length + c]},
              lines.plane, out + i);
        share.finish(i, lines.plane);
      }
      return;
    }
    const Index between_finishes = round_up(1024, length);
    const Index end = share.units.end * lines.channels;
    for (Index start = share.units.begin * lines.channels; start < end; start += between_finishes) {
      const Index stop = std::min(start + between_finishes, end);
      for (Index i = start; i < stop; i += length)
        apply(first + i, x + i, factors, length, std::min(length, stop - i), out + i);
      share.finish(start, stop - start);
    }
  }

  planner::Primitive primitive;
  Lines lines{primitive.inputs[0]};
};

template <Op op, class T>
void make_sums(const planner::Primitive& primitive, Stage& stage) {
  const ChannelSums<op, T> sums{primitive};
  stage.sums_bytes = (3 * sums.lines.length + 1) * Index{sizeof(double)};
  stage.run = sums;
  stage.total = {{10.0 * static_cast<double>(sums.lines.length), sums.lines.channels}, sums};
}

Stage norm_stage(const planner::Primitive& primitive) {
  const Shape& images = primitive.inputs[0].shape;
  const Lines lines(primitive.inputs[0]);
  Stage stage{.units_per_image = lines.plane > 0 ? 1 : images.product(2, 4),
              .cycles = static_cast<double>(images.numel()) / 4};
  planner::with_real_type(primitive.node.dtype, [&]<class T>(T) {
    const Op op = primitive.node.op;
    if (op == Op::channel_sum) return make_sums<Op::channel_sum, T>(primitive, stage);
    if (op == Op::channel_moments) return make_sums<Op::channel_moments, T>(primitive, stage);
    if (op == Op::normalize_sums) return make_sums<Op::normalize_sums, T>(primitive, stage);
    stage.workspace_bytes = 4 * lines.length * Index{sizeof(T)};
    if (op == Op::normalize) {
      stage.run = Normalizing<true, T>{primitive};
    } else {
      stage.run = Normalizing<false, T>{primitive};
    }
  });
  return stage;
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void hayate::cpu::add_norm_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.node.op == Op::lrn || primitive.node.op == Op::lrn_backward) return add_lrn_tasks(primitive, tasks);
  tasks.add(HAYATE_DISPATCH(norm_stage)(primitive));
}
#endif
