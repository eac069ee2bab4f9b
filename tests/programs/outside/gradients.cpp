// Tensors, a gradient and an error, with no layer and no file reader.
#include <hayate/hayate.hpp>
#include <iostream>

namespace hy = hayate;

int main() {
  const hy::Tensor row = hy::tensor<float>({1, 2, 3}, {1, 3}).set_requires_grad();
  const hy::Tensor squared_norm = hy::matmul(row, row.t()).sum();
  squared_norm.backward();
  std::cout << squared_norm.item<float>() << '\n' << row.grad().to_vector<float>()[2] << '\n' << row.grad() << '\n';

  try {
    (void)hy::matmul(row, hy::ones({2, 2}));
  } catch (const hy::Error& error) {
    std::cout << error.what() << '\n';
  }
}
