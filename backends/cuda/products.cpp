#include "cuda/products.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "cuda/kernels/kernels.hpp"
#include "cuda/library_product.hpp"
#include "hayate/error.hpp"

namespace hayate::cuda {
namespace {

using planner::Chain;

bool suits_library(const planner::Product& product, bool allow_tf32, int multiprocessors) {
  // As our kernel would compute them, in whole tiles.
  const Index terms =
      planner::round_up(product.rows(), tile_side) * planner::round_up(product.columns(), tile_side) * product.inner();
  const char* setting = std::getenv("HAYATE_CUDA_PRODUCTS");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  const std::string_view choice = setting == nullptr ? "auto" : setting;
  if (choice == "own" || choice == "cublas") return choice == "cublas" && terms > 0;
  if (choice != "auto") {
    throw Error("HAYATE_CUDA_PRODUCTS", fmt::format("expected auto, own or cublas, got \"{}\"", choice));
  }

  // With so little arithmetic for each weight, an update waits on memory, and fusing it saves a quarter of that.
  if (std::holds_alternative<planner::Update>(product.sink) && product.inner() <= 64) return false;
  // Below this, the launches that cuBLASLt adds cost more than its kernels gain. Tensor cores gain sooner.
  const Index terms_per_multiprocessor = allow_tf32 && product.a.dtype == float32 ? 1 << 18 : 1 << 22;
  return terms >= terms_per_multiprocessor * multiprocessors;
}

bool is_read_again(int reg, std::span<const Chain::Instruction> later) {
  for (const Chain::Instruction& instruction : later) {
    if (std::ranges::count(std::span(instruction.operands).first(instruction.operand_count), reg) > 0) return true;
    if (instruction.result == reg) return false;
  }
  return false;
}

// If the chain begins by adding a bias to each row, takes that out for cuBLASLt's epilogue and returns its storage. A
// ReLU stays in the chain, because the epilogue's is not promised to keep a NaN.
StorageId take_bias(Chain& chain) {
  std::vector<Chain::Instruction>& code = chain.instructions;
  if (code.size() < 3 || code[1].op != Op::input || code[2].op != Op::add) return no_storage;
  const Chain::Access& bias = chain.accesses[code[1].load];
  const bool is_row = bias.strides[0] == 0 && bias.strides[1] == 1 && bias.start_scalar < 0;
  const auto only_feeds_sum = [&](const Chain::Instruction& term) {
    return term.store < 0 && std::ranges::count(std::span(code[2].operands).first(2), term.result) == 1 &&
           !is_read_again(term.result, std::span(code).subspan(3));
  };
  if (!is_row || !only_feeds_sum(code[0]) || !only_feeds_sum(code[1])) return no_storage;
  code[0].result = code[2].result;
  code[0].store = code[2].store;
  code.erase(code.begin() + 1, code.begin() + 3);
  return bias.storage;
}

// Where the product, as it leaves cuBLASLt, is wanted in memory anyway.
StorageId take_result(planner::Product& product) {
  if (const auto* operand = std::get_if<planner::Operand>(&product.sink)) return operand->storage;
  auto* chain = std::get_if<Chain>(&product.sink);
  if (chain == nullptr || chain->instructions[0].store < 0) return no_storage;
  return chain->accesses[std::exchange(chain->instructions[0].store, -1)].storage;
}

void add_sink_tasks(planner::Product& product, StorageId result, TaskBuilder& tasks) {
  if (auto* update = std::get_if<planner::Update>(&product.sink)) {
    update->gradient = result;
    add_tasks(*update, tasks).reads.push_back(result);
  } else if (auto* chain = std::get_if<Chain>(&product.sink); chain != nullptr && chain->instructions.size() > 1) {
    chain->accesses[chain->instructions[0].load] = {.storage = result, .strides = {product.columns(), 1}};
    Task& task = *add_tasks(*chain, tasks);
    std::erase(task.writes, result);
    task.reads.push_back(result);
  }
}

bool try_library(planner::Product product, bool may_take_bias, BlasHandle& blas, bool allow_tf32, TaskBuilder& tasks) {
  auto* chain = std::get_if<Chain>(&product.sink);
  const StorageId bias = may_take_bias && chain != nullptr ? take_bias(*chain) : no_storage;
  const auto call = std::make_shared<LibraryProduct>(blas.get(), product, bias != no_storage, allow_tf32);
  if (!call->has_algorithm()) return false;

  LibraryProduct::Storages& storages = call->storages;
  storages = {.a = product.a.storage, .b = product.b.storage, .bias = bias, .result = take_result(product)};
  if (storages.result == no_storage) {
    storages.result = tasks.scratch(product.rows() * product.columns() * static_cast<Index>(size_of(product.a.dtype)));
  }
  if (call->workspace_bytes() > 0) storages.workspace = tasks.scratch(static_cast<Index>(call->workspace_bytes()));

  Task& task = tasks.add();
  task.name = "cuBLASLt for " + task.name;
  task.call = call;
  task.reads = {storages.a, storages.b, storages.bias};
  task.writes = {storages.result, storages.workspace};
  std::erase(task.reads, no_storage);
  std::erase(task.writes, no_storage);
  add_sink_tasks(product, storages.result, tasks);
  return true;
}

}  // namespace

void add_product_tasks(const planner::Product& product, BlasHandle& blas, bool allow_tf32, TaskBuilder& tasks) {
  if (suits_library(product, allow_tf32, tasks.multiprocessors())) {
    for (const bool may_take_bias : {true, false}) {
      if (try_library(product, may_take_bias, blas, allow_tf32, tasks)) return;
    }
  }
  add_tasks(product, tasks);
}

}  // namespace hayate::cuda
