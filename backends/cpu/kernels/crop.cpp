#include <algorithm>

#include "cpu/kernels/kernels.hpp"
#include "planner/images.hpp"

namespace hayate::cpu {
namespace {

using planner::Cut;

template <class T>
void crop_line(const T* from, Index sources, Cut cut, T* __restrict to, Index results) {
  const Index first_inside = cut.step > 0 ? -cut.first : cut.first - sources + 1;
  const Index begin = std::clamp<Index>(first_inside, 0, results);
  const Index end = std::clamp<Index>(first_inside + sources, begin, results);
  std::fill(to, to + begin, T{});
  if (cut.step > 0) {
    for (Index i = begin; i < end; ++i) to[i] = from[cut.first + i];
  } else {
    for (Index i = begin; i < end; ++i) to[i] = from[cut.first - i];
  }
  std::fill(to + end, to + results, T{});
}

template <class T>
void crop_planes(const planner::Primitive& primitive, const Frame& frame, Range planes) {
  const Shape& source = primitive.inputs[0].shape;
  const Shape& result = primitive.output.shape;
  for (Index plane = planes.begin; plane < planes.end; ++plane) {
    const auto own = [&]<class Number>(Number /*type*/, int input) {
      const planner::Operand& numbers = primitive.inputs[input];
      return frame.at<Number>(numbers.storage)[numbers.shape.numel() == 1 ? 0 : plane / source[1]];
    };
    const Cut rows(own(Index{}, 1), false, result[2]);
    const Cut columns(own(Index{}, 2), own(std::uint8_t{}, 3) != 0, result[3]);
    const T* from = frame.at<T>(primitive.inputs[0].storage) + plane * source[2] * source[3];
    T* to = frame.at<T>(primitive.output.storage) + plane * result[2] * result[3];
    for (Index i = 0; i < result[2]; ++i, to += result[3]) {
      const Index row = rows.source_of(i);
      const bool is_inside = row >= 0 && row < source[2];
      crop_line(from + (is_inside ? row * source[3] : 0), is_inside ? source[3] : 0, columns, to, result[3]);
    }
  }
}

}  // namespace

void add_crop_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const Shape& shape = primitive.output.shape;
  if (shape.numel() == 0) return;
  const Index planes = shape[0] * shape[1];
  with_storage_type(primitive.node.dtype, [&]<class T>(T) {
    tasks.add({static_cast<double>(shape.numel()) / 2, planes},
              [=](const Frame& frame, Part part) { crop_planes<T>(primitive, frame, part.of(planes)); });
  });
}

}  // namespace hayate::cpu
