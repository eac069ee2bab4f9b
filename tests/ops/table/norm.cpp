#include "ops/table/table.hpp"

namespace hayate::test {
namespace {

Tensor in_training(In x, In weight = {}, In bias = {}, double eps = 1e-5) {
  RunningStats none;
  return batch_norm(x, none, weight, bias, {.training = true, .eps = eps});
}

RunningStats stats_from(In values) { return {values.detach(), values.detach().square(), {}}; }

RunningStats after_a_batch(In x, In start) {
  RunningStats stats = stats_from(start);
  (void)batch_norm(x, stats, {}, {}, {.training = true, .momentum = 0.25});
  return stats;
}

Tensor in_evaluation(In x, In weight, In bias) {
  RunningStats stats = stats_from(arange(bias.numel(), {x.dtype(), x.device()}) + 1);
  return batch_norm(x, stats, weight, bias);
}

Case with_parameters(const Input& input) { return {input, f32({input.shape[1]}), f32({input.shape[1]})}; }

}  // namespace

std::vector<Op> norm_ops() {
  const Cases batches{with_parameters(f32({3, 17, 3, 2})), with_parameters(f32({5, 3})),
                      with_parameters(f32({3, 4, 7})),     with_parameters(f32({1, 2, 3, 4, 3})),
                      with_parameters(f32({0, 3, 2, 2})),  with_parameters(special({3, 7})),
                      with_parameters(f32({1, 3, 1, 1})),  {f32({2, 3, 2, 2}), f32({4}), f32({4})},
                      {f32({3}), f32({3}), f32({3})}};
  const Cases updates{{f32({3, 5, 3, 2}), f32({5})}, {f32({2, 3}), f32({3})}, {f32({0, 3}), f32({3})}};
  const Cases images{{f32({2, 19, 2, 3})}, {f32({2, 3, 4})}};
  const Cases edges{
      {f32({0, 3, 2, 2})}, {f32({1, 1, 1, 1})}, {listed({1, 9, 1}, {1, nan, 2, 3, 0, 4, 5, inf, 6})}, {f32({2, 3})}};
  const Cases timed{with_parameters(f32({32, 128})), with_parameters(f32({128, 64, 16, 16}))};
  const Cases timed_images{{f32({1, 16, 16, 16})}, {f32({128, 64, 12, 12})}};
  return {
      {"batch_norm", [](In a, In b, In c) { return in_training(a, b, c); }, "F.batch_norm(a, None, None, b, c, True)",
       batches, timed},
      {"batch_norm_without_parameters", [](In a) { return in_training(a, {}, {}, 0.5); },
       "F.batch_norm(a, None, None, training=True, eps=0.5)", images},
      {"batch_norm_in_evaluation", in_evaluation,
       "F.batch_norm(a, m := torch.arange(1.0, len(c) + 1), m.square(), b, c)", batches, timed},
      {"batch_norm_running_mean", [](In a, In b) { return after_a_batch(a, b).mean; },
       "(m := own(b), F.batch_norm(a, m, m.square(), training=True, momentum=0.25))[0]", updates},
      {"batch_norm_running_var", [](In a, In b) { return after_a_batch(a, b).var; },
       "(v := own(b).square(), F.batch_norm(a, own(b), v, training=True, momentum=0.25))[0]", updates},
      {"local_response_norm", [](In a) { return local_response_norm(a, 9, {.alpha = 0.001}); },
       "F.local_response_norm(a, 9, 0.001)", images, timed_images},
      {"local_response_norm_strong", [](In a) { return local_response_norm(a, 3, {.alpha = 2}); },
       "F.local_response_norm(a, 3, 2)", images + edges},
      {"local_response_norm_even", [](In a) { return local_response_norm(a, 4, {.alpha = 0.5, .beta = 0.4, .k = 2}); },
       "F.local_response_norm(a, 4, 0.5, 0.4, 2)", images, timed_images},
  };
}

}  // namespace hayate::test
