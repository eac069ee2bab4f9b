#include "ops/table/table.hpp"

namespace hayate::test {
namespace {

/// How far three updates move a parameter, with gradients that differ so that the state matters.
template <class State, class Options>
Tensor three_steps(void (*update)(Tensor&, State&, const Options&), In start, In gradient, const Options& options) {
  const NoGrad no_grad;
  Tensor parameter = start.detach().set_requires_grad();
  State state;
  std::int64_t step = 0;
  for (const double scale : {1.0, -0.5, 2.0}) {
    parameter.set_grad(gradient * scale);
    update(parameter, state, options);
    finish_step(++step);
  }
  return parameter - start;
}

}  // namespace

std::vector<Op> update_ops() {
  const Cases pairs{Case(2, f32({3, 7})),
                    Case(2, f32({})),
                    Case(2, f32({0, 2})),
                    {f32({6}), f32({6}, Fill::ties)},
                    {f32({7}), special({7})}};
  const Cases timed = small_and_large(2);
  return {
      {"sgd_3_steps", [](In a, In b) { return three_steps(sgd_update, a, b, {.lr = 0.1}); },
       "three_steps(SGD, a, b, lr=0.1)", pairs, timed},
      {"sgd_momentum_3_steps",
       [](In a, In b) { return three_steps(sgd_update, a, b, {.lr = 0.1, .momentum = 0.9, .weight_decay = 0.2}); },
       "three_steps(SGD, a, b, lr=0.1, momentum=0.9, weight_decay=0.2)", pairs, timed},
      {"adam_3_steps", [](In a, In b) { return three_steps(adam_update, a, b, {.lr = 0.1}); },
       "three_steps(Adam, a, b, lr=0.1)", pairs, timed},
      {"adam_options_3_steps",
       [](In a, In b) {
         return three_steps(adam_update, a, b,
                            {.lr = 0.1, .beta1 = 0.5, .beta2 = 0.8, .eps = 0.1, .weight_decay = 0.2});
       },
       "three_steps(Adam, a, b, lr=0.1, betas=(0.5, 0.8), eps=0.1, weight_decay=0.2)", pairs},
      {"check_finite_loss", [](In a) { return check_finite_loss(a); }, "a.detach()", {{f32({})}}},
  };
}

}  // namespace hayate::test
