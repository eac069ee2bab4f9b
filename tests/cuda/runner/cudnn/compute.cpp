// For one image and one group, outputs[pixel, filter] = patches[pixel, term] weights[term, filter], where a term is a
// tap and a channel. Each gradient is another product of two of those matrices.
#include <span>
#include <vector>

#include "convolution.hpp"
#include "library.hpp"
#include "multiply.hpp"

namespace hayate::runner {
namespace {

constexpr std::int64_t in_padding = -1;

// Where each element of a column-major matrix lies in its array, for the first image and group.
struct Places {
  template <class PlaceOf>
  Places(std::int64_t row_count, std::int64_t column_count, PlaceOf place_of)
      : rows(row_count), columns(column_count), offsets(rows * columns) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) offsets[column * rows + row] = place_of(row, column);
    }
  }

  std::int64_t start(int image, int group) const { return image * image_stride + group * group_stride; }

  Places transposed() const {
    Places result(columns, rows,
                  [this](std::int64_t row, std::int64_t column) { return offsets[row * rows + column]; });
    result.image_stride = image_stride;
    result.group_stride = group_stride;
    return result;
  }

  std::int64_t rows, columns;
  std::vector<std::int64_t> offsets;
  std::int64_t image_stride = 0, group_stride = 0;
};

struct Term {
  Term(const Array& filters, std::int64_t number)
      : channel(number % filters.sizes[1]),
        row(number / filters.sizes[1] / filters.sizes[3]),
        column(number / filters.sizes[1] % filters.sizes[3]) {}

  std::int64_t channel, row, column;
};

std::int64_t terms_of(const Convolution& conv) { return conv.filters.count() / conv.filters.sizes[0]; }
std::int64_t pixels_of(const Convolution& conv) { return std::int64_t{conv.outputs.sizes[2]} * conv.outputs.sizes[3]; }
std::int64_t filters_in_group(const Convolution& conv) { return conv.filters.sizes[0] / conv.groups; }

Places patches_of(const Convolution& conv) {
  const Array& images = conv.images;
  const int width = conv.outputs.sizes[3];
  Places places(pixels_of(conv), terms_of(conv), [&](std::int64_t pixel, std::int64_t number) {
    const Term term(conv.filters, number);
    const std::int64_t row = pixel / width * conv.stride[0] - conv.padding[0] + term.row * conv.dilation[0];
    const std::int64_t column = pixel % width * conv.stride[1] - conv.padding[1] + term.column * conv.dilation[1];
    const bool is_inside = row >= 0 && row < images.sizes[2] && column >= 0 && column < images.sizes[3];
    return is_inside ? images.offset(0, term.channel, row, column) : in_padding;
  });
  places.image_stride = images.strides[0];
  places.group_stride = images.offset(0, conv.filters.sizes[1]);
  return places;
}

Places weights_of(const Convolution& conv) {
  const Array& filters = conv.filters;
  Places places(terms_of(conv), filters_in_group(conv), [&](std::int64_t number, std::int64_t filter) {
    const Term term(filters, number);
    if (!conv.flips_filters) return filters.offset(filter, term.channel, term.row, term.column);
    return filters.offset(filter, term.channel, filters.sizes[2] - 1 - term.row, filters.sizes[3] - 1 - term.column);
  });
  places.group_stride = filters.offset(filters_in_group(conv), 0);
  return places;
}

Places outputs_of(const Convolution& conv) {
  const Array& outputs = conv.outputs;
  Places places(pixels_of(conv), filters_in_group(conv), [&](std::int64_t pixel, std::int64_t filter) {
    return outputs.offset(0, filter, pixel / outputs.sizes[3], pixel % outputs.sizes[3]);
  });
  places.image_stride = outputs.strides[0];
  places.group_stride = outputs.offset(0, filters_in_group(conv));
  return places;
}

struct Factor {
  std::vector<float> gather(int image, int group, bool tf32) const {
    const float* source = data + places.start(image, group);
    std::vector<float> dense(places.offsets.size());
    for (std::size_t i = 0; const std::int64_t offset : places.offsets) {
      const float value = offset == in_padding ? 0 : source[offset];
      dense[i++] = tf32 ? round_to_tf32(value) : value;
    }
    return dense;
  }

  Places places;
  const float* data;
};

void add_products(const Convolution& conv, const Factor& a, const Factor& b, const Places& results,
                  const ConvOperands& operands) {
  std::vector<float> sums(results.offsets.size());
  for (int image = 0; image < conv.images.sizes[0]; ++image) {
    for (int group = 0; group < conv.groups; ++group) {
      multiply(a.gather(image, group, conv.tf32).data(), b.gather(image, group, conv.tf32).data(), sums.data(),
               results.rows, results.columns, a.places.columns);
      float* target = operands.result + results.start(image, group);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        if (results.offsets[i] != in_padding) target[results.offsets[i]] += operands.alpha * sums[i];
      }
    }
  }
}

}  // namespace

void compute(const Convolution& convolution, Pass pass, const ConvOperands& operands) {
  for (float& value : std::span(operands.result, arrays_of(convolution, pass)[2].count()))
    value = operands.beta == 0 ? 0 : operands.beta * value;

  const Places patches = patches_of(convolution);
  const Places weights = weights_of(convolution);
  const Places outputs = outputs_of(convolution);
  const float* first = operands.first;
  const float* second = operands.second;
  switch (pass) {
    case Pass::forward:
      return add_products(convolution, {patches, first}, {weights, second}, outputs, operands);
    case Pass::input_gradient:
      return add_products(convolution, {outputs, second}, {weights.transposed(), first}, patches, operands);
    case Pass::weight_gradient:
      return add_products(convolution, {patches.transposed(), first}, {outputs, second}, weights, operands);
  }
}

}  // namespace hayate::runner
