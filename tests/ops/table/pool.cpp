#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> pool_ops() {
  const Cases images{{f32({2, 3, 5, 6})}, {f32({1, 17, 4, 7}, Fill::ties)}};
  const Cases edges{{f32({2, 3, 4})},
                    {f32({0, 2, 4, 4})},
                    {special({1, 2, 4, 5})},
                    {listed({1, 2, 2}, {0, nan})},
                    {f32({1, 1, 1, 4})},
                    {f32({1, 0, 4, 4})},
                    {f32({4, 4})}};
  const Cases below_zero{{listed({1, 2, 3, 3}, {-1})}, {listed({1, 1, 2, 2}, {-inf})}, {f32({1, 2, 1, 1})}};
  const Cases short_of_a_window{{f32({1, 2, 2, 2})}, {f32({1, 1, 1, 3})}};
  const Cases timed{{f32({1, 16, 16, 16})}, {f32({128, 64, 24, 24})}};
  return {
      {"max_pool2d", [](In a) { return max_pool2d(a, 2); }, "F.max_pool2d(a, 2)", images + edges, timed},
      {"max_pool2d_padded", [](In a) { return max_pool2d(a, 3, {.stride = 1, .padding = 1}); },
       "F.max_pool2d(a, 3, 1, 1)", images + below_zero},
      {"max_pool2d_ceil", [](In a) { return max_pool2d(a, 3, {.stride = 2, .ceil_mode = true}); },
       "F.max_pool2d(a, 3, 2, ceil_mode=True)", images + short_of_a_window, timed},
      {"max_pool2d_ceil_padded", [](In a) { return max_pool2d(a, 2, {.padding = 1, .ceil_mode = true}); },
       "F.max_pool2d(a, 2, padding=1, ceil_mode=True)", images},
      {"max_pool2d_rectangular",
       [](In a) { return max_pool2d(a, {2, 3}, {.stride = Size2d{1, 2}, .padding = {0, 1}, .dilation = {3, 2}}); },
       "F.max_pool2d(a, (2, 3), (1, 2), (0, 1), (3, 2))", images},
      {"max_pool2d_too_padded",
       [](In a) { return max_pool2d(a, 3, {.padding = 2}); },
       "F.max_pool2d(a, 3, padding=2)",
       {images[0]}},
      {"avg_pool2d", [](In a) { return avg_pool2d(a, 2); }, "F.avg_pool2d(a, 2)", images + edges, timed},
      {"avg_pool2d_ceil", [](In a) { return avg_pool2d(a, 3, {.stride = 2, .ceil_mode = true}); },
       "F.avg_pool2d(a, 3, 2, ceil_mode=True)", images + short_of_a_window},
      {"avg_pool2d_ceil_padded",
       [](In a) { return avg_pool2d(a, {3, 4}, {.stride = 2, .padding = {1, 2}, .ceil_mode = true}); },
       "F.avg_pool2d(a, (3, 4), 2, (1, 2), True)", images},
      {"avg_pool2d_without_padding",
       [](In a) {
         return avg_pool2d(a, 3, {.stride = 2, .padding = 1, .ceil_mode = true, .count_include_pad = false});
       },
       "F.avg_pool2d(a, 3, 2, 1, True, False)", images},
      {"avg_pool2d_too_padded",
       [](In a) { return avg_pool2d(a, 2, {.padding = {0, 2}}); },
       "F.avg_pool2d(a, 2, padding=(0, 2))",
       {images[0]}},
      {"adaptive_avg_pool2d", [](In a) { return adaptive_avg_pool2d(a, {3, 4}); }, "F.adaptive_avg_pool2d(a, (3, 4))",
       images + Cases{edges[0], edges[1], edges[2], edges[4], edges[6]}},
      {"global_avg_pool2d", [](In a) { return adaptive_avg_pool2d(a, 1); }, "F.adaptive_avg_pool2d(a, 1)", images,
       timed},
  };
}

}  // namespace hayate::test
