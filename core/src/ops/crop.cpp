#include "hayate/ops/crop.hpp"

#include "hayate/ops/creation.hpp"
#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

void check_per_image(std::string_view what, const Tensor& given, DType dtype, const Shape& images) {
  if (given.dtype() != dtype || (given.numel() != 1 && given.numel() != images[0])) {
    fail("crop", "expected {} as {}, once or for each image of {}; got {} {}", what, dtype, images, given.dtype(),
         given.shape());
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): a crop's gradient is a crop
Tensor crop(const Tensor& images, const Tensor& top, const Tensor& left, Size2d size, const Tensor& mirrored) {
  const Shape source = images.shape();
  if (source.rank() != 4) fail("crop", "expected images [N, C, H, W], got shape {}", source);
  const Tensor flips = mirrored.defined() ? mirrored.detach() : full({}, false, {.device = images.device()});
  check_per_image("top", top, int64, source);
  check_per_image("left", left, int64, source);
  check_per_image("mirrored", flips, boolean, source);

  Tensor result =
      record(Op::crop, {images, top, left, flips}, {source[0], source[1], size.height, size.width}, images.dtype());
  if (wants_gradient(images)) {
    attach_gradient(result, {&images}, [=, row = top.detach(), column = left.flatten()](const Tensor& g) {
      const Tensor back = where(flips.flatten(), column + (size.width - source[3]), -column);
      return crop(g, -row, back, {source[2], source[3]}, flips);
    });
  }
  return result;
}

}  // namespace hayate
