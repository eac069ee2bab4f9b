// All use of oneDNN, from 2.6 to 3.x.
#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>

#include <string>

#include "cpu/instruction_set.hpp"
#include "cpu/kernels/library_product.hpp"
#include "hayate/error.hpp"

namespace hayate::cpu {
namespace {

// oneDNN refuses this once the host program has used it, and is then the host's to cap.
bool cap_instruction_set() {
  if (instruction_set() == InstructionSet::avx512) return true;
  const bool has_avx2 = instruction_set() == InstructionSet::avx2;
  return dnnl_set_max_cpu_isa(has_avx2 ? dnnl_cpu_isa_avx2 : dnnl_cpu_isa_sse41) == dnnl_success;
}

}  // namespace

void onednn_product(const ProductShape& shape, const float* a, const float* b, float* c, int threads) {
  [[maybe_unused]] static const bool is_capped = cap_instruction_set();
  const int callers_threads = omp_get_max_threads();
  omp_set_num_threads(threads);
  const dnnl_status_t status =
      dnnl_sgemm(shape.transpose_a ? 'T' : 'N', shape.transpose_b ? 'T' : 'N', shape.rows, shape.columns, shape.inner,
                 1, a, shape.transpose_a ? shape.rows : shape.inner, b, shape.transpose_b ? shape.inner : shape.columns,
                 0, c, shape.columns);
  omp_set_num_threads(callers_threads);
  if (status != dnnl_success) throw Error("matmul", std::string("oneDNN failed: ") + dnnl_status2str(status));
}

}  // namespace hayate::cpu
