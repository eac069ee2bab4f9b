#include "planner/graph.hpp"

namespace hayate::planner {
namespace {

bool is_transpose(const Node& node) { return node.op == Op::permute && node.shape.rank() == 2; }

}  // namespace

Graph::Graph(const backend::Program& program) : nodes_(program.nodes.begin(), program.nodes.end()) {
  count_readers();
  fold_transposes();
  fold_index_slices();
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

}  // namespace hayate::planner
