// The optimizers' formulas, for every backend. V is a real or a vector of reals.
//
// The includer picks the namespace, and provides Op, ScalarWord, <cmath>, HAYATE_FORMULA as its functions' qualifiers,
// and square_root(V). Each rule is made from its op's scalars, the number of this step, and a function from double to
// V.

/// L2 weight decay, which comes before a rule's step.
template <class V>
struct Decay {
  [[nodiscard]] HAYATE_FORMULA V added_to(V gradient, V weight) const { return gradient + factor * weight; }

  V factor;
  bool is_on;  ///< A factor of zero would still turn an infinite weight into NaN.
};

template <class V, class Splat>
HAYATE_FORMULA Decay<V> decay_of(double factor, Splat splat) {
  return {splat(factor), factor != 0};
}

template <class V>
struct AssignRule {
  static constexpr int moments = 0;

  template <class Splat>
  HAYATE_FORMULA AssignRule(const ScalarWord* /*scalars*/, std::int64_t /*number*/, Splat splat)
      : decay(decay_of<V>(0, splat)) {}

  HAYATE_FORMULA void step(V value, V& weight, V* /*moment*/) const { weight = value; }

  Decay<V> decay;
};

template <class V>
struct BlendRule {
  static constexpr int moments = 0;

  template <class Splat>
  HAYATE_FORMULA BlendRule(const ScalarWord* scalars, std::int64_t /*number*/, Splat splat)
      : keep(splat(scalars[0].real())), gain(splat(scalars[1].real())), decay(decay_of<V>(0, splat)) {}

  HAYATE_FORMULA void step(V value, V& average, V* /*moment*/) const { average = keep * average + gain * value; }

  V keep, gain;
  Decay<V> decay;
};

template <class V, bool with_momentum>
struct SgdRule {
  static constexpr int moments = with_momentum ? 1 : 0;

  template <class Splat>
  HAYATE_FORMULA SgdRule(const ScalarWord* scalars, std::int64_t /*number*/, Splat splat)
      : rate(splat(scalars[0].real())),
        momentum(splat(scalars[1].real())),
        decay(decay_of<V>(scalars[2].real(), splat)) {}

  HAYATE_FORMULA void step(V gradient, V& weight, V* moment) const {
    if constexpr (with_momentum) gradient = moment[0] = momentum * moment[0] + gradient;
    weight = weight - rate * gradient;
  }

  V rate, momentum;
  Decay<V> decay;
};

/// By squaring, in a fraction of std::pow's instructions.
HAYATE_FORMULA double power(double base, std::int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
  return result;
}

template <class V>
struct AdamRule {
  static constexpr int moments = 2;

  // Both bias corrections fold into the rate and epsilon, which leaves one root and one division per weight.
  template <class Splat>
  HAYATE_FORMULA AdamRule(const ScalarWord* scalars, std::int64_t number, Splat splat) {
    const double beta1 = scalars[1].real();
    const double beta2 = scalars[2].real();
    const double root_correction = std::sqrt(1 - power(beta2, number));
    rate = splat(scalars[0].real() * root_correction / (1 - power(beta1, number)));
    epsilon = splat(scalars[3].real() * root_correction);
    gain1 = splat(1 - beta1);
    keep2 = splat(beta2);
    gain2 = splat(1 - beta2);
    decay = decay_of<V>(scalars[4].real(), splat);
  }

  HAYATE_FORMULA void step(V gradient, V& weight, V* moment) const {
    moment[0] = moment[0] + gain1 * (gradient - moment[0]);
    moment[1] = keep2 * moment[1] + gain2 * gradient * gradient;
    weight = weight - rate * (moment[0] / (square_root(moment[1]) + epsilon));
  }

  V rate, epsilon, gain1, keep2, gain2;
  Decay<V> decay;
};

/// The whole update of one weight, or one vector of them.
template <class Rule, class V>
HAYATE_FORMULA void apply_rule(const Rule& rule, V gradient, V& weight, V* moment) {
  rule.step(rule.decay.is_on ? rule.decay.added_to(gradient, weight) : gradient, weight, moment);
}

/// Calls `visit` with the std::type_identity of an update's rule.
template <class V, class Visit>
HAYATE_FORMULA void with_rule_type(Op op, int moments, Visit visit) {
  if (op == Op::adam) return visit(std::type_identity<AdamRule<V>>{});
  if (op == Op::assign) return visit(std::type_identity<AssignRule<V>>{});
  if (op == Op::blend) return visit(std::type_identity<BlendRule<V>>{});
  if (moments == 0) return visit(std::type_identity<SgdRule<V, false>>{});
  return visit(std::type_identity<SgdRule<V, true>>{});
}
