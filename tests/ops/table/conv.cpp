#include "ops/table/table.hpp"

namespace hayate::test {
namespace {

/// Images, filters and a bias for each filter.
Case layer(const Shape& images, const Shape& filters) { return {f32(images), f32(filters), f32({filters[0]})}; }

}  // namespace

std::vector<Op> conv_ops() {
  const Cases plain{layer({2, 2, 4, 3}, {3, 2, 2, 2}),
                    layer({2, 5, 4}, {17, 2, 3, 3}),
                    layer({1, 70, 1, 1}, {3, 70, 1, 1}),
                    layer({0, 2, 4, 4}, {3, 2, 3, 3}),
                    {special({1, 1, 7, 2}), f32({2, 1, 1, 1}), f32({2})},
                    {f32({1, 1, 2, 3}), special({7, 1, 1, 1}), f32({7})},
                    {f32({1, 1, 3, 3}), f32({7, 1, 3, 3}), special({7})}};
  const Cases refused{layer({1, 3, 4, 4}, {3, 2, 3, 3}),
                      layer({1, 2, 2, 4}, {3, 2, 3, 3}),
                      layer({1, 2, 0, 4}, {3, 2, 1, 1}),
                      layer({4, 4}, {1, 1, 3, 3}),
                      layer({1, 2, 4, 4}, {3, 2}),
                      {f32({1, 2, 4, 4}), f32({3, 2, 3, 3}), f32({2})},
                      {Input{{1, 2, 4, 4}, float64}, f32({3, 2, 3, 3}), f32({3})}};
  const Cases three_by_three{layer({2, 3, 6, 5}, {5, 3, 3, 3}), layer({1, 1, 1, 1}, {1, 1, 3, 3})};
  const Cases timed_3x3{layer({1, 16, 16, 16}, {16, 16, 3, 3}), layer({128, 64, 16, 16}, {64, 64, 3, 3})};
  const Cases timed_5x5{layer({128, 3, 24, 24}, {64, 3, 5, 5}), layer({50, 32, 14, 14}, {64, 32, 5, 5})};
  const Cases timed_1x1{layer({1, 16, 16, 16}, {16, 16, 1, 1}), layer({32, 128, 16, 16}, {128, 128, 1, 1})};
  const Cases timed_depthwise{layer({1, 16, 16, 16}, {16, 1, 3, 3}), layer({32, 128, 16, 16}, {128, 1, 3, 3})};
  return {
      {"conv2d", [](In a, In b, In c) { return conv2d(a, b, c); }, "F.conv2d(a, b, c)", plain + refused, timed_1x1,
       Work::convolution},
      {"conv2d_without_bias",
       [](In a, In b) { return conv2d(a, b); },
       "F.conv2d(a, b)",
       {{f32({2, 3, 5, 6}), f32({4, 3, 2, 3})}}},
      {"conv2d_padding_1", [](In a, In b, In c) { return conv2d(a, b, c, {.padding = 1}); },
       "F.conv2d(a, b, c, padding=1)", three_by_three, timed_3x3, Work::convolution},
      {"conv2d_padding_2",
       [](In a, In b, In c) { return conv2d(a, b, c, {.padding = 2}); },
       "F.conv2d(a, b, c, padding=2)",
       {layer({2, 2, 5, 6}, {3, 2, 5, 5}), layer({2, 7, 2, 3}, {2, 7, 1, 1})},
       timed_5x5,
       Work::convolution},
      {"conv2d_stride_2", [](In a, In b, In c) { return conv2d(a, b, c, {.stride = 2, .padding = 1}); },
       "F.conv2d(a, b, c, stride=2, padding=1)", three_by_three, timed_3x3, Work::convolution},
      {"conv2d_rectangular",
       [](In a, In b, In c) { return conv2d(a, b, c, {.stride = {3, 2}, .padding = {0, 2}, .dilation = {2, 3}}); },
       "F.conv2d(a, b, c, stride=(3, 2), padding=(0, 2), dilation=(2, 3))",
       {layer({2, 2, 8, 7}, {3, 2, 2, 3}), layer({1, 2, 2, 7}, {3, 2, 2, 3})}},
      {"conv2d_groups_2",
       [](In a, In b, In c) { return conv2d(a, b, c, {.groups = 2}); },
       "F.conv2d(a, b, c, groups=2)",
       {layer({2, 4, 4, 3}, {6, 2, 3, 2}), layer({1, 4, 3, 3}, {3, 2, 3, 3}), layer({1, 3, 3, 3}, {4, 2, 3, 3})}},
      {"conv2d_depthwise",
       [](In a, In b, In c) { return conv2d(a, b, c, {.padding = 1, .groups = a.size(1)}); },
       "F.conv2d(a, b, c, padding=1, groups=a.size(1))",
       {layer({2, 5, 3, 4}, {5, 1, 3, 3}), layer({2, 3, 3, 4}, {6, 1, 3, 3})},
       timed_depthwise,
       Work::convolution},
      {"conv2d_relu_max_pool",
       [](In a, In b, In c) { return max_pool2d(relu(conv2d(a, b, c, {.padding = 2})), 2); },
       "F.max_pool2d(F.conv2d(a, b, c, padding=2).relu(), 2)",
       {layer({2, 2, 5, 6}, {3, 2, 5, 5}), layer({0, 2, 4, 4}, {3, 2, 5, 5})},
       timed_5x5},
      {"conv2d_stride_0",
       [](In a, In b, In c) { return conv2d(a, b, c, {.stride = 0}); },
       "F.conv2d(a, b, c, stride=0)",
       {plain[0]}},
      {"conv2d_negative_padding",
       [](In a, In b, In c) { return conv2d(a, b, c, {.padding = {-1, 0}}); },
       "F.conv2d(a, b, c, padding=(-1, 0))",
       {plain[0]}},
  };
}

}  // namespace hayate::test
