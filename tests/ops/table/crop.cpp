// PyTorch has no such op, so `crop` in these expressions pads, slices and flips each image.
#include "ops/table/table.hpp"

namespace hayate::test {
namespace {

Case at_places(const Input& images) {
  return {images, listed({images.shape[0]}, {1, -2, 0, 9}, int64), listed({images.shape[0]}, {2, 0, -1, 1}, int64)};
}

}  // namespace

std::vector<Op> crop_ops() {
  const Cases images{at_places(f32({4, 3, 4, 5})),
                     at_places(f32({3, 1, 2, 3})),
                     at_places(f32({0, 3, 4, 5})),
                     at_places(special({2, 1, 4, 5})),
                     at_places({{3, 2, 4, 5}, uint8}),
                     at_places({{2, 1, 4, 5}, int64}),
                     {f32({3, 2, 4, 5}), listed({}, {1}, int64), listed({1}, {-1}, int64)},
                     {f32({3, 2, 4, 5}), listed({3, 1}, {1, 0}, int64), listed({}, {2}, int64)},
                     {f32({3, 2, 4, 5}), listed({2}, {1}, int64), listed({3}, {0}, int64)},
                     at_places(f32({2, 4, 5}))};
  const Cases timed{at_places(f32({1, 3, 32, 32})), at_places(f32({128, 3, 32, 32}))};
  return {
      {"crop", [](In a, In b, In c) { return crop(a, b, c, {3, 4}); }, "crop(a, b, c, (3, 4))", images},
      {"crop_mirrored", [](In a, In b, In c) { return crop(a, b, c, {3, 4}, b != 0); }, "crop(a, b, c, (3, 4), b != 0)",
       images},
      {"crop_24",
       [](In a, In b, In c) { return crop(a, b, c, 24, b > 0); },
       "crop(a, b, c, (24, 24), b > 0)",
       {at_places(f32({2, 1, 6, 25}))},
       timed,
       Work::copy},
  };
}

}  // namespace hayate::test
