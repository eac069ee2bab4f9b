#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hayate::backend {

// Every primitive, as X(name, family). Comments give a node's inputs; its {attributes}; and its <scalars>.
// Elementwise inputs broadcast to the node's shape and share one dtype, but for cast's and where's condition.
#define HAYATE_OPS(X)                                                                                                 \
  X(input, none)         /* a value from before this flush */                                                         \
  X(state, none)         /* update or primitive {k}: its k-th result after the first */                               \
  X(reshape, none)       /* x */                                                                                      \
  X(constant, generator) /* <value> */                                                                                \
  X(arange, generator)   /* each element's index */                                                                   \
  X(uniform, generator)  /* <seed, draw>: see philox.inc */                                                           \
  X(permute, view)       /* x {source of each dimension, four bits apiece} */                                         \
  X(slice, view)         /* x {dim, step} <start> */                                                                  \
  X(cast, elementwise)   /* x; with no change of dtype, a copy or broadcast */                                        \
  X(neg, elementwise)                                                                                                 \
  X(abs, elementwise)                                                                                                 \
  X(sqrt, elementwise)                                                                                                \
  X(exp, elementwise)                                                                                                 \
  X(log, elementwise)                                                                                                 \
  X(sin, elementwise)                                                                                                 \
  X(cos, elementwise)                                                                                                 \
  X(tanh, elementwise)                                                                                                \
  X(abs_backward, elementwise)  /* gradient, abs's input */                                                           \
  X(tanh_backward, elementwise) /* gradient, tanh's result */                                                         \
  X(relu, elementwise)                                                                                                \
  X(relu_backward, elementwise) /* gradient, relu's result */                                                         \
  X(relu6, elementwise)                                                                                               \
  X(relu6_backward, elementwise)                                                                                      \
  X(add, elementwise)                                                                                                 \
  X(sub, elementwise)                                                                                                 \
  X(mul, elementwise)                                                                                                 \
  X(div, elementwise)                                                                                                 \
  X(maximum, elementwise)                                                                                             \
  X(minimum, elementwise)                                                                                             \
  X(equal, elementwise)                                                                                               \
  X(not_equal, elementwise)                                                                                           \
  X(less, elementwise)                                                                                                \
  X(less_equal, elementwise)                                                                                          \
  X(where, elementwise) /* condition, a, b */                                                                         \
  X(matmul, matmul)     /* a, b {transpose a, transpose b} */                                                         \
  X(sum, reduce)        /* x {first dim, one past the last} */                                                        \
  X(amax, reduce)                                                                                                     \
  X(amin, reduce)                                                                                                     \
  X(argmax, reduce)                                                                                                   \
  X(argmin, reduce)                                                                                                   \
  X(index_select, index)       /* x, index {dim, whether the index has a start} <start> */                            \
  X(index_add, index)          /* slices, index {dim}: their sums, in zeros */                                        \
  X(softmax, softmax)          /* x, along its last dimension */                                                      \
  X(softmax_backward, softmax) /* its result, gradient {whether it is log_softmax's} */                               \
  X(log_softmax, softmax)                                                                                             \
  X(cross_entropy, softmax)          /* logits [batch, classes], labels [batch] */                                    \
  X(cross_entropy_backward, softmax) /* logits, labels, gradient [batch] */                                           \
  X(conv, conv)                      /* images, weight[, bias] {window} */                                            \
  X(conv_input_gradient, conv)       /* gradient, weight {window} */                                                  \
  X(conv_weight_gradient, conv)      /* gradient, images[, places, if the gradient is a max_pool's] {window} */       \
  X(max_pool, pool)                  /* images {window}; then each maximum's place in its image */                    \
  X(max_pool_backward, pool)         /* gradient, places {window} */                                                  \
  X(avg_pool, pool)                  /* images {window} */                                                            \
  X(avg_pool_backward, pool)         /* gradient {window} */                                                          \
  X(channel_sum, norm)               /* images */                                                                     \
  X(channel_moments, norm)           /* images: the means; then the biased variances */                               \
  X(normalize, norm)                 /* images, mean, variance, weight, bias <epsilon> */                             \
  X(normalize_sums, norm)            /* gradient, images, mean, variance <epsilon>: weight's gradient; then bias's */ \
  X(normalize_backward, norm)        /* the same, weight, and those two gradients <epsilon> */                        \
  X(lrn, norm)                       /* images {size} <alpha, beta, k>; then each result over its power's base */     \
  X(lrn_backward, norm)              /* gradient, images, lrn's second result {size} <alpha, beta, k> */              \
  X(crop, crop)                      /* images, top, left, mirrored */                                                \
  X(check_finite, check)             /* a scalar */                                                                   \
  X(assign, update)                  /* new value, parameter */                                                       \
  X(blend, update)                   /* value, average[, count] <keep, gain> */                                       \
  X(sgd, update)                     /* gradient, parameter[, buffer] <lr, momentum, decay> */                        \
  X(adam, update)                    /* gradient, parameter, m, v, step <lr, beta1, beta2, epsilon, decay> */

enum class Op : std::uint8_t {
#define HAYATE_OP(name, family) name,
  HAYATE_OPS(HAYATE_OP)
#undef HAYATE_OP
};

/// Ops of one family are planned alike, and share a file in each backend.
enum class Family : std::uint8_t {
  none,
  generator,
  view,
  elementwise,
  matmul,
  reduce,
  index,
  softmax,
  conv,
  pool,
  norm,
  crop,
  check,
  update
};

struct OpTraits {
  std::string_view name;
  Family family;
};

inline constexpr std::array op_traits{
#define HAYATE_OP(name, family) OpTraits{#name, Family::family},
    HAYATE_OPS(HAYATE_OP)
#undef HAYATE_OP
};

constexpr std::string_view name_of(Op op) { return op_traits[static_cast<int>(op)].name; }
constexpr Family family_of(Op op) { return op_traits[static_cast<int>(op)].family; }

/// Whether an Op::state follows it, of the same shape and dtype.
constexpr bool has_second_result(Op op) {
  return op == Op::max_pool || op == Op::channel_moments || op == Op::normalize_sums || op == Op::lrn;
}

/// Or an activation's gradient.
constexpr bool is_activation(Op op) {
  return op == Op::relu || op == Op::relu6 || op == Op::relu_backward || op == Op::relu6_backward;
}

constexpr bool is_transcendental(Op op) {
  return op == Op::exp || op == Op::log || op == Op::sin || op == Op::cos || op == Op::tanh;
}

}  // namespace hayate::backend
