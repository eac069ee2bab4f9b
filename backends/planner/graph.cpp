#include "planner/graph.hpp"

#include <span>

namespace hayate::planner {
namespace {

bool is_transpose(const Node& node) { return node.op == Op::permute && node.shape.rank() == 2; }

bool is_gate(const Node& node) { return node.op == Op::relu_backward || node.op == Op::relu6_backward; }

}  // namespace

Graph::Graph(const backend::Program& program, const Target& target)
    : nodes_(program.nodes.begin(), program.nodes.end()) {
  count_readers();
  fold_transposes();
  fold_index_slices();
  fold_broadcasts();
  gate_before_unpooling();
  read_pooled_gradients(target);
  count_readers();
  for (NodeId id = 0; id < size(); ++id) {
    roots_.push_back(nodes_[id].op == Op::reshape ? roots_[nodes_[id].inputs[0]] : id);
  }
}

void Graph::count_readers() {
  readers_.assign(nodes_.size(), 0);
  for (auto id = size(); id-- > 0;) {
    if (!is_needed(id)) continue;
    for (const NodeId input : nodes_[id].operands()) ++readers_[input];
  }
}

void Graph::fold_transposes() {
  for (Node& node : nodes_) {
    if (node.op == Op::matmul) {
      for (int side = 0; side < 2; ++side) {
        while (is_transpose(nodes_[node.inputs[side]])) {
          node.inputs[side] = nodes_[node.inputs[side]].inputs[0];
          node.attributes[side] ^= 1;
        }
      }
    } else if (is_transpose(node) && nodes_[node.inputs[0]].op == Op::matmul && has_one_use(node.inputs[0])) {
      // The transpose of a b is b' a'.
      const Node& product = nodes_[node.inputs[0]];
      node.op = Op::matmul;
      node.attributes = {product.attributes[1] ^ 1, product.attributes[0] ^ 1};
      node.inputs = {product.inputs[1], product.inputs[0]};
      node.input_count = 2;
    }
  }
}

// A shuffled batch is picked by a slice of the epoch's order, which can be read where it lies.
void Graph::fold_index_slices() {
  for (Node& node : nodes_) {
    if (node.op != Op::index_select) continue;
    if (const Node& index = nodes_[node.inputs[1]]; index.op == Op::slice && index.attributes[1] == 1) {
      node.attributes[1] = 1;
      node.first_scalar = index.first_scalar;
      node.inputs[1] = index.inputs[0];
    }
  }
}

// A chain spreads a single number itself, so a whole sum's gradient need not be stored for it.
void Graph::fold_broadcasts() {
  for (Node& node : nodes_) {
    if (backend::family_of(node.op) != backend::Family::elementwise || node.input_count < 2) continue;
    for (NodeId& input : std::span(node.inputs).first(node.input_count)) {
      const Node& spread = nodes_[input];
      if (spread.op != Op::cast) continue;
      const Node& source = nodes_[spread.inputs[0]];
      if (source.shape.numel() == 1 && source.dtype == spread.dtype) input = spread.inputs[0];
    }
  }
}

// Behind max_pool(relu(x)) only the maxima have a gradient, and the pool's result says which of those ReLU passed. So
// the two gradients change places: the gate has a fraction of the elements, and ReLU's result need not be kept for it.
void Graph::gate_before_unpooling() {
  for (Node& gate : nodes_) {
    if (!is_gate(gate)) continue;
    const NodeId earlier = gate.inputs[0];
    Node& unpool = nodes_[earlier];
    if (unpool.op != Op::max_pool_backward || !has_one_use(earlier)) continue;
    const Node& places = nodes_[unpool.inputs[1]];
    if (places.op != Op::state || nodes_[places.inputs[0]].inputs[0] != gate.inputs[1]) continue;

    Node moved = unpool;
    moved.inputs[0] = earlier;
    moved.live = gate.live;
    unpool = {.shape = places.shape,
              .inputs = {unpool.inputs[0], places.inputs[0]},
              .input_count = 2,
              .op = gate.op,
              .dtype = gate.dtype};
    gate = moved;
  }
}

// A max-pool's gradient is mostly zeros. A bias's sum, and often a weight's gradient, are cheaper from before it.
void Graph::read_pooled_gradients(const Target& target) {
  for (Node& node : nodes_) {
    if (node.op != Op::channel_sum && node.op != Op::conv_weight_gradient) continue;
    const Node& unpool = nodes_[node.inputs[0]];
    if (unpool.op != Op::max_pool_backward) continue;
    // A dilated window may miss the image, and its gradient then goes nowhere.
    if (const auto pool = backend::window_of(unpool); pool.rows.dilation > 1 || pool.columns.dilation > 1) continue;

    if (node.op == Op::conv_weight_gradient) {
      const Node& pooled = nodes_[unpool.inputs[0]];
      const double nonzeros = static_cast<double>(pooled.shape.product(2, 4)) * (is_gate(pooled) ? 0.6 : 1);
      const Sliding conv = sliding_of(node, unpool.shape, nodes_[node.inputs[1]].shape);
      if (!target.reads_pooled_gradient(conv, node.dtype, nonzeros)) continue;
      node.inputs[node.input_count++] = unpool.inputs[1];
    }
    node.inputs[0] = unpool.inputs[0];
  }
}

}  // namespace hayate::planner
