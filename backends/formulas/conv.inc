// One element of each pass of a convolution, by its definition, for every backend. Images and filters are
// channels-last. These serve float64, and the results that a faster algorithm cannot vouch for because they are not
// finite. A sum stops at its first NaN, so a model that has diverged is not slow as well.
//
// The includer picks the namespace, and provides Sliding, Span, Index, <cmath>, and HAYATE_FORMULA as its functions'
// qualifiers.

template <class T>
HAYATE_FORMULA double dot(const T* a, const T* b, int count, Index b_stride) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += static_cast<double>(a[i]) * b[i * b_stride];
  return sum;
}

/// `x` is one image.
template <class T>
HAYATE_FORMULA double conv_at(const Sliding& conv, const T* x, const T* w, int row, int column, int k) {
  const int depth = conv.in_channels / conv.groups;
  x += k / (conv.out_channels / conv.groups) * depth;
  double sum = 0;
  for (int tap = 0; tap < conv.taps() && !std::isnan(sum); ++tap) {
    const int i = conv.rows.input_at(row, tap / conv.columns.kernel);
    const int j = conv.columns.input_at(column, tap % conv.columns.kernel);
    if (i < 0 || i >= conv.rows.inputs || j < 0 || j >= conv.columns.inputs) continue;
    sum += dot(x + (i * conv.columns.inputs + j) * conv.in_channels, w + (k * conv.taps() + tap) * depth, depth, 1);
  }
  return sum;
}

/// `g` is one image's.
template <class T>
HAYATE_FORMULA double conv_input_gradient_at(const Sliding& conv, const T* g, const T* w, int row, int column, int c) {
  const int depth = conv.in_channels / conv.groups;
  const int filters = conv.out_channels / conv.groups;
  const int first = c / depth * filters;
  const Span rows = conv.rows.outputs_over(row);
  const Span columns = conv.columns.outputs_over(column);
  double sum = 0;
  for (int i = rows.begin; i < rows.end; ++i) {
    for (int j = columns.begin; j < columns.end && !std::isnan(sum); ++j) {
      const int down = row - conv.rows.input_at(i, 0);
      const int across = column - conv.columns.input_at(j, 0);
      if (down % conv.rows.dilation != 0 || across % conv.columns.dilation != 0) continue;
      const int tap = down / conv.rows.dilation * conv.columns.kernel + across / conv.columns.dilation;
      sum += dot(g + (i * conv.columns.outputs + j) * conv.out_channels + first,
                 w + (first * conv.taps() + tap) * depth + c % depth, filters, Index{conv.taps()} * depth);
    }
  }
  return sum;
}

/// Over `rows` and `columns` of one image's outputs. `element` counts through the filters.
template <class T>
HAYATE_FORMULA double conv_weight_gradient_at(const Sliding& conv, const T* g, const T* x, Span rows, Span columns,
                                              int element) {
  const int depth = conv.in_channels / conv.groups;
  const int tap = element / depth % conv.taps();
  const int k = element / depth / conv.taps();
  x += k / (conv.out_channels / conv.groups) * depth + element % depth;
  double sum = 0;
  for (int row = rows.begin; row < rows.end && !std::isnan(sum); ++row) {
    const int i = conv.rows.input_at(row, tap / conv.columns.kernel);
    for (int column = columns.begin; column < columns.end; ++column) {
      const int j = conv.columns.input_at(column, tap % conv.columns.kernel);
      if (i < 0 || i >= conv.rows.inputs || j < 0 || j >= conv.columns.inputs) continue;
      sum += static_cast<double>(g[(row * conv.columns.outputs + column) * conv.out_channels + k]) *
             x[(Index{i} * conv.columns.inputs + j) * conv.in_channels];
    }
  }
  return sum;
}

/// Any pass's result at `element`, before its bias, from the whole of its first two operands.
template <class T>
HAYATE_FORMULA double conv_pass_at(Op op, const Sliding& conv, const T* first, const T* second, int element) {
  const Index input_image = Index{conv.input_pixels()} * conv.in_channels;
  const Index output_image = Index{conv.output_pixels()} * conv.out_channels;
  if (op == Op::conv_weight_gradient) {
    double sum = 0;
    for (int image = 0; image < conv.images && !std::isnan(sum); ++image) {
      sum += conv_weight_gradient_at(conv, first + image * output_image, second + image * input_image,
                                     {0, conv.rows.outputs}, {0, conv.columns.outputs}, element);
    }
    return sum;
  }
  const bool is_forward = op == Op::conv;
  const int channels = is_forward ? conv.out_channels : conv.in_channels;
  const int width = is_forward ? conv.columns.outputs : conv.columns.inputs;
  const int height = is_forward ? conv.rows.outputs : conv.rows.inputs;
  const int column = element / channels % width;
  const int row = element / channels / width % height;
  const int image = element / channels / width / height;
  return is_forward
             ? conv_at(conv, first + image * input_image, second, row, column, element % channels)
             : conv_input_gradient_at(conv, first + image * output_image, second, row, column, element % channels);
}
