#include "planner/chain.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace hayate::planner {
namespace {

using Strides = decltype(Chain::Access::strides);

constexpr std::array channels_last_dims{0, 2, 3, 1};

// Of `operand` broadcast to `rank` dimensions.
Strides broadcast_strides(const Operand& operand, int rank) {
  const Shape& source = operand.shape;
  Strides strides{};
  std::int64_t stride = 1;
  for (int place = source.rank() - 1; place >= 0; --place) {
    const int dim = operand.layout == channels_last ? channels_last_dims[place] : place;
    strides[rank - source.rank() + dim] = source[dim] == 1 ? 0 : stride;
    stride *= source[dim];
  }
  return strides;
}

Chain::Access view_access(const Node& view, const Operand& operand) {
  const Shape& source = operand.shape;
  const Strides strides = broadcast_strides(operand, source.rank());
  Chain::Access access{.storage = operand.storage, .strides = strides};
  if (view.op == Op::permute) {
    for (int dim = 0; dim < source.rank(); ++dim) access.strides[dim] = strides[permuted_dim(view, dim)];
  } else {
    const int dim = view.attributes[0];
    access.strides[dim] *= view.attributes[1];
    access.start_scalar = view.first_scalar;
    access.start_stride = strides[dim];
  }
  return access;
}

// Writes instructions whose operands name earlier instructions; registers come later.
class Builder {
 public:
  Builder(const Graph& graph, const ChainMemory& memory, const Shape& shape) : graph_(graph), memory_(memory) {
    chain_.shape = shape;
  }

  void add(NodeId id) {
    const Node& node = graph_[id];
    Chain::Instruction instruction{.op = node.op, .dtype = node.dtype, .first_scalar = node.first_scalar};
    if (node.op == Op::matmul) {
      instruction = load({}, node.dtype);
    } else if (backend::family_of(node.op) == backend::Family::view) {
      instruction = load(view_access(node, memory_.read(node.inputs[0])), node.dtype);
    } else {
      for (const NodeId input : node.operands()) {
        instruction.operands[instruction.operand_count++] = instruction_of(input);
        instruction.operand_dtype = graph_[input].dtype;
      }
    }
    if (const Operand kept = memory_.write(id); kept.storage != no_storage) instruction.store = add_access(whole(kept));
    append(id, instruction);
  }

  Chain take() { return std::move(chain_); }

 private:
  int instruction_of(NodeId id) {
    if (const auto found = std::ranges::find(nodes_, id); found != nodes_.end()) {
      return static_cast<int>(found - nodes_.begin());
    }
    const Node& node = graph_[id];
    const bool is_constant = node.op == Op::constant;
    Chain::Instruction instruction =
        is_constant ? Chain::Instruction{.op = node.op, .dtype = node.dtype, .first_scalar = node.first_scalar}
                    : load(whole(memory_.read(id)), node.dtype);
    instruction.is_same = is_constant || node.shape.numel() == 1;
    return append(id, instruction);
  }

  [[nodiscard]] Chain::Access whole(const Operand& operand) const {
    return {.storage = operand.storage,
            .strides = broadcast_strides(operand, chain_.shape.rank()),
            .layout = is_in_panels(operand.layout) ? operand.layout : Layout::row_major};
  }

  Chain::Instruction load(const Chain::Access& access, DType dtype) {
    return {.op = Op::input, .dtype = dtype, .load = add_access(access)};
  }

  int add_access(const Chain::Access& access) {
    chain_.accesses.push_back(access);
    return static_cast<int>(chain_.accesses.size()) - 1;
  }

  int append(NodeId id, const Chain::Instruction& instruction) {
    nodes_.push_back(id);
    chain_.instructions.push_back(instruction);
    return static_cast<int>(nodes_.size()) - 1;
  }

  const Graph& graph_;
  const ChainMemory& memory_;
  Chain chain_;
  std::vector<NodeId> nodes_;  // of each instruction
};

void assign_registers(Chain& chain) {
  std::vector<Chain::Instruction>& code = chain.instructions;
  std::vector<int> uses(code.size());
  for (const Chain::Instruction& instruction : code) {
    for (const int operand : std::span(instruction.operands).first(instruction.operand_count)) ++uses[operand];
  }
  std::vector<int> unused;
  for (Chain::Instruction& instruction : code) {
    if (instruction.is_same || unused.empty()) {
      instruction.result = chain.registers++;
    } else {
      instruction.result = unused.back();
      unused.pop_back();
    }
    for (int& operand : std::span(instruction.operands).first(instruction.operand_count)) {
      const Chain::Instruction& source = code[operand];
      if (--uses[operand] == 0 && !source.is_same) unused.push_back(source.result);
      operand = source.result;
    }
  }
}

void put_channels_last(Chain& chain) {
  const Shape logical = chain.shape;
  for (int place = 0; place < 4; ++place) chain.shape.set(place, logical[channels_last_dims[place]]);
  for (Chain::Access& access : chain.accesses) {
    const Strides strides = access.strides;
    for (int place = 0; place < 4; ++place) access.strides[place] = strides[channels_last_dims[place]];
  }
}

// Drops dimensions of size one, and joins neighbours that every access steps through evenly.
void flatten(Chain& chain) {
  Shape flat;
  for (int dim = 0; dim < chain.shape.rank(); ++dim) {
    const std::int64_t size = chain.shape[dim];
    if (size == 1) continue;
    const int last = flat.rank() - 1;
    const auto is_even = [&](const Chain::Access& access) {
      return access.strides[last] == access.strides[dim] * size;
    };
    if (last >= 0 && std::ranges::all_of(chain.accesses, is_even)) {
      flat.set(last, flat[last] * size);
    } else {
      flat.push_back(size);
    }
    for (Chain::Access& access : chain.accesses) access.strides[flat.rank() - 1] = access.strides[dim];
  }
  chain.shape = flat;
}

}  // namespace

Chain make_chain(const Graph& graph, const Group& group, const ChainMemory& memory, bool hoists_invariants) {
  Builder builder(graph, memory, graph[group.front()].shape);
  for (const NodeId id : group) builder.add(id);
  Chain chain = builder.take();
  for (Chain::Instruction& instruction : chain.instructions) instruction.is_same &= hoists_invariants;
  assign_registers(chain);
  if (memory.order == channels_last) put_channels_last(chain);
  if (graph[group.front()].op != Op::matmul) flatten(chain);
  return chain;
}

Chain make_copy(StorageId from, const Operand& to) {
  return {.shape = {to.shape.numel()},
          .accesses = {{.storage = from, .strides = {1}}, {.storage = to.storage, .strides = {1}}},
          .instructions = {{.op = Op::input, .dtype = to.dtype, .load = 0, .store = 1}},
          .registers = 1};
}

Chain make_reordering(const Operand& from, const Operand& to) {
  Chain chain = make_copy(from.storage, to);
  chain.shape = to.shape;
  chain.accesses[0].strides = broadcast_strides(from, 4);
  chain.accesses[1].strides = broadcast_strides(to, 4);
  if (to.layout == channels_last) put_channels_last(chain);
  flatten(chain);
  return chain;
}

Chain make_fill(const Node& constant, StorageId storage, std::int64_t count) {
  return {.shape = {count},
          .accesses = {{.storage = storage, .strides = {1}}},
          .instructions =
              {{.op = Op::constant, .dtype = constant.dtype, .first_scalar = constant.first_scalar, .store = 0}},
          .registers = 1};
}

}  // namespace hayate::planner
