// The four calls of cuBLASLt that need a device. The real library, linked behind this one, supplies the rest.
#include <algorithm>
#include <array>
#include <cstring>

#include "library.hpp"
#include "memory.hpp"
#include "product.hpp"
#include "stream.hpp"

using namespace hayate::runner;

struct cublasLtContext {
  int device;
};

namespace {

using Contexts = Handles<cublasLtContext>;

constexpr auto blas_call = library_call<CUBLAS_STATUS_EXECUTION_FAILED>;
constexpr std::size_t workspace_alignment = 256;
constexpr std::uint64_t wanted_workspace_bytes = 4096;

// What the heuristic hides in a cublasLtMatmulAlgo_t. The defaults are those of a product that names no algorithm.
struct Algorithm {
  static constexpr std::uint64_t genuine = 0x4861796174654C74;

  std::uint64_t signature = genuine;
  std::uint64_t workspace_bytes = 0;
  std::array<std::uint32_t, 4> alignments{1, 1, 1, 1};  // promised for A, B, C and D
};
static_assert(sizeof(Algorithm) <= sizeof(cublasLtMatmulAlgo_t));

void require_current(cublasLtHandle_t handle) {
  require(Contexts::live().contains(handle), CUBLAS_STATUS_NOT_INITIALIZED, "the handle is null or was destroyed");
  require(handle->device == current_device(), CUBLAS_STATUS_EXECUTION_FAILED, "the handle's device is not current");
}

Algorithm choose_algorithm(cublasLtMatmulPreference_t preference) {
  const auto get = cublasLtMatmulPreferenceGetAttribute;
  const auto allowed = attribute<std::uint64_t>(get, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
  return {.workspace_bytes = std::min(allowed, wanted_workspace_bytes),
          .alignments = {attribute<std::uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES),
                         attribute<std::uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
                         attribute<std::uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES),
                         attribute<std::uint32_t>(get, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)}};
}

Algorithm read_algorithm(const cublasLtMatmulAlgo_t* opaque) {
  Algorithm algorithm;
  if (opaque != nullptr) std::memcpy(static_cast<void*>(&algorithm), opaque, sizeof(algorithm));
  require(algorithm.signature == Algorithm::genuine, CUBLAS_STATUS_INVALID_VALUE,
          "the algorithm is not one that the heuristic returned");
  return algorithm;
}

double read_scale(const void* scale, cudaDataType type) {
  require(scale != nullptr && locate(scale, 1).kind != MemoryKind::device, CUBLAS_STATUS_INVALID_VALUE,
          "alpha and beta must be on the host");
  return type == CUDA_R_64F ? *static_cast<const double*>(scale) : *static_cast<const float*>(scale);
}

void require_device_memory(const void* data, std::size_t bytes, std::size_t alignment) {
  require(locate(data, bytes).is_on(current_device()), CUBLAS_STATUS_INVALID_VALUE,
          "an operand, the bias or the workspace is not live memory of the current device");
  require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0, CUBLAS_STATUS_NOT_SUPPORTED,
          "an address is less aligned than the algorithm needs");
}

void check_operands(const Product& product, const Operands& operands, const Algorithm& algorithm) {
  const std::size_t element = product.d.element_bytes();
  const auto check = [&](const Matrix& matrix, const void* data, std::size_t promised_alignment) {
    require_device_memory(data, matrix.extent_bytes(), std::max(promised_alignment, element));
  };
  check(product.a, operands.a, algorithm.alignments[0]);
  check(product.b, operands.b, algorithm.alignments[1]);
  if (operands.c != nullptr || operands.beta != 0) check(product.c, operands.c, algorithm.alignments[2]);
  check(product.d, operands.d, algorithm.alignments[3]);
  if (product.has_bias) require_device_memory(product.bias, product.d.rows * element, element);
  require(operands.d != operands.a && operands.d != operands.b, CUBLAS_STATUS_INVALID_VALUE,
          "the result overwrites a factor");
}

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  return blas_call(__func__, [&] {
    forbid_capturing_thread();
    *lightHandle = Contexts::create({current_device()});
  });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
  return blas_call(__func__, [&] {
    forbid_capturing_thread();
    Contexts::destroy(lightHandle);
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc,
                                              cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                              cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                              cublasLtMatmulPreference_t preference, int requestedAlgoCount,
                                              cublasLtMatmulHeuristicResult_t heuristicResultsArray[],
                                              int* returnAlgoCount) {
  return blas_call(__func__, [&] {
    *returnAlgoCount = 0;
    forbid_capturing_thread();
    require_current(lightHandle);
    require(requestedAlgoCount > 0, CUBLAS_STATUS_INVALID_VALUE, "no algorithm was asked for");
    const Product product = read_product(operationDesc, Adesc, Bdesc, Cdesc, Ddesc);
    require(!(product.has_bias && control().settings.no_epilogues), CUBLAS_STATUS_NOT_SUPPORTED);
    if (control().settings.no_algorithms) return;

    const Algorithm algorithm = choose_algorithm(preference);
    cublasLtMatmulHeuristicResult_t& result = heuristicResultsArray[0] = {};
    std::memcpy(&result.algo, &algorithm, sizeof(algorithm));
    result.workspaceSize = algorithm.workspace_bytes;
    *returnAlgoCount = 1;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc, const void* alpha,
                              const void* A, cublasLtMatrixLayout_t Adesc, const void* B, cublasLtMatrixLayout_t Bdesc,
                              const void* beta, const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo, void* workspace,
                              std::size_t workspaceSizeInBytes, cudaStream_t stream) {
  return blas_call(__func__, [&] {
    require_current(lightHandle);
    Stream& target = current_stream(stream);
    const Product product = read_product(computeDesc, Adesc, Bdesc, Cdesc, Ddesc);
    const Operands operands{read_scale(alpha, product.d.type), read_scale(beta, product.d.type), A, B, C, D};
    const Algorithm algorithm = read_algorithm(algo);
    check_operands(product, operands, algorithm);
    require(workspaceSizeInBytes >= algorithm.workspace_bytes, CUBLAS_STATUS_INVALID_VALUE,
            "the workspace is smaller than the algorithm asked for");
    if (workspaceSizeInBytes > 0) require_device_memory(workspace, workspaceSizeInBytes, workspace_alignment);

    target.submit([=] {
      std::fill_n(static_cast<std::byte*>(workspace), algorithm.workspace_bytes, std::byte{0xFF});
      compute(product, operands);
    });
    Counts& counts = target.counts();
    ++counts.products;
    counts.epilogue_products += product.has_bias ? 1 : 0;
    counts.tf32_products += product.tf32 ? 1 : 0;
  });
}
