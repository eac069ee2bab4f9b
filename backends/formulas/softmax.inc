// Softmax and cross-entropy, for every backend. A row's greatest logit has been subtracted from it, and `sum` is of the
// exponentials of what is left. The shift is never added back, so large logits lose nothing.
//
// The includer picks the namespace, and provides <cmath>, <limits>, and HAYATE_FORMULA as its functions' qualifiers.

template <class T>
HAYATE_FORMULA T cross_entropy_of(T shifted_logit, T sum) {
  return std::log(sum) - shifted_logit;
}

/// The loss's derivative by the logit whose exponential is `term`.
template <class T>
HAYATE_FORMULA T cross_entropy_slope(T term, T sum, bool is_label) {
  return term / sum - (is_label ? 1 : 0);
}

/// What a logit whose softmax is `y` adds to its row's total, for the gradient of softmax or of its logarithm.
template <class T>
HAYATE_FORMULA T softmax_term(bool is_log, T y, T gradient) {
  return is_log ? gradient : gradient * y;
}

template <class T>
HAYATE_FORMULA T softmax_slope(bool is_log, T y, T gradient, T total) {
  return is_log ? gradient - y * total : y * (gradient - total);
}

template <class T>
HAYATE_FORMULA T loss_of_bad_label() {
  return std::numeric_limits<T>::quiet_NaN();
}

/// Zero, so that it cannot spoil a gradient that accumulates after the error has been caught.
template <class T>
HAYATE_FORMULA T gradient_of_bad_label() {
  return 0;
}
