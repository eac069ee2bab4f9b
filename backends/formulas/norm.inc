// Batch normalisation and local response normalisation, for every backend.
//
// The includer picks the namespace, and provides Op, ScalarWord, <cmath>, and HAYATE_FORMULA as its functions'
// qualifiers.

/// Adds an element to its channel's two sums, for channel_sum, channel_moments or normalize_sums. They run in float64
/// about a `centre`, which is the mean or one of the channel's values, so a mean that dwarfs the spread costs nothing.
template <Op op>
HAYATE_FORMULA void add_to_channel(double& plain, double& weighted, double first, double second, double centre) {
  if constexpr (op == Op::channel_moments) first = second = first - centre;
  if constexpr (op == Op::normalize_sums) second -= centre;
  plain += first;
  if constexpr (op != Op::channel_sum) weighted += first * second;
}

HAYATE_FORMULA double inverse_deviation(double variance, double epsilon) { return 1 / std::sqrt(variance + epsilon); }

struct ChannelResults {
  double first;
  double second;
};

/// `inverse` is the inverse deviation, for normalize_sums.
HAYATE_FORMULA ChannelResults channel_results(Op op, double plain, double weighted, double centre, double count,
                                              double inverse) {
  if (op == Op::channel_sum) return {plain, 0};
  if (op == Op::normalize_sums) return {weighted * inverse, plain};
  const double offset = plain / count;
  const double variance = weighted / count - offset * offset;
  return {centre + offset, variance < 0 ? 0 : variance};
}

/// What normalize, or its gradient, needs of one channel.
template <class T>
struct ChannelFactors {
  [[nodiscard]] HAYATE_FORMULA T normalized(T x) const { return (x - mean) * scale + offset; }
  [[nodiscard]] HAYATE_FORMULA T gradient(T g, T x) const { return (g - offset - (x - mean) * slope) * scale; }

  T mean, scale, offset, slope;
};

template <class T>
HAYATE_FORMULA ChannelFactors<T> normalize_factors(T mean, T variance, T weight, T bias, T epsilon) {
  return {mean, weight / std::sqrt(variance + epsilon), bias, 0};
}

template <class T>
HAYATE_FORMULA ChannelFactors<T> normalize_gradient_factors(T mean, T variance, T weight, T of_weight, T of_bias,
                                                            T epsilon, T count) {
  const T inverse = 1 / std::sqrt(variance + epsilon);
  return {mean, weight * inverse, of_bias / count, of_weight * inverse / count};
}

/// y = x * base^-beta, where the base comes from the squares of channels from `before` back to `after` on. The
/// gradient gathers g * y / base over the mirror image of that window.
template <class T>
struct LocalResponse {
  HAYATE_FORMULA LocalResponse(const ScalarWord* scalars, int size)
      : gain(static_cast<T>(scalars[0].real() / size)),
        beta(static_cast<T>(scalars[1].real())),
        k(static_cast<T>(scalars[2].real())) {}

  static HAYATE_FORMULA constexpr int before(int size) { return size / 2; }
  static HAYATE_FORMULA constexpr int after(int size) { return (size - 1) / 2; }

  [[nodiscard]] HAYATE_FORMULA T base(T squares) const { return k + gain * squares; }
  /// The usual beta takes two roots, in a fraction of a power's time.
  [[nodiscard]] HAYATE_FORMULA bool has_usual_beta() const { return beta == T{0.75}; }
  static HAYATE_FORMULA T usual_factor(T base) {
    const T root = std::sqrt(base);
    return 1 / (root * std::sqrt(root));
  }
  [[nodiscard]] HAYATE_FORMULA T factor(T base) const {
    return has_usual_beta() ? usual_factor(base) : std::pow(base, -beta);
  }
  [[nodiscard]] HAYATE_FORMULA T gradient(T g, T x, T factor, T gathered) const {
    return g * factor - 2 * gain * beta * x * gathered;
  }

  T gain, beta, k;
};
