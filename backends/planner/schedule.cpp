// Turns groups into kernels: where each value is stored, in which layouts, and what may be overwritten.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "planner/chain.hpp"
#include "planner/fusion.hpp"
#include "planner/planner.hpp"

namespace hayate::planner {
namespace {

constexpr Layout row_major = Layout::row_major;

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Target& target)
      : graph_(graph), target_(target), fusion_(fuse(graph, target)), values_(graph.size()) {}

  Schedule run() {
    bind_inputs();
    survey_reads();
    for (const Group& group : fusion_.groups) {
      add_kernel(group);
      ++group_number_;
    }
    collect_results();
    return std::move(schedule_);
  }

 private:
  // What is known of a node that owns memory, which reshapes do not.
  struct Stored {
    std::array<StorageId, layout_count> copies{no_storage, no_storage, no_storage, no_storage,
                                               no_storage};  // by layout
    Layout layout = row_major;                               // the one to keep
    bool is_kept = false;
    bool has_row_major_reader = false;
    bool has_reader_of_order = false;  // one for which it matters where each element lies
    int last_group = -1;
    int reads_in_last_group = 0;

    StorageId& copy(Layout which) { return copies[static_cast<int>(which)]; }
  };

  void bind_inputs() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (node.op != Op::input) continue;
      const StorageId storage = new_operand(id, node.layout).storage;
      schedule_.storages[storage].input = schedule_.input_count++;
      define(id, storage, node.layout);
    }
  }

  void survey_reads() {
    for (int number = 0; const Group& group : fusion_.groups) {
      for (const NodeId id : group) {
        for (const NodeId input : graph_[id].operands()) {
          Stored& value = values_[graph_.root(input)];
          value.reads_in_last_group = std::exchange(value.last_group, number) == number ? 2 : 1;
          value.has_row_major_reader |= !takes_activation_layout(group, id, input);
          value.has_reader_of_order |= !ignores_order(group, id, input);
        }
      }
      ++number;
    }
    for (NodeId id = 0; id < graph_.size(); ++id) values_[graph_.root(id)].is_kept |= graph_[id].live;
  }

  [[nodiscard]] bool takes_activation_layout(const Group& group, NodeId reader, NodeId input) const {
    const Node& node = graph_[reader];
    if (graph_.root(input) != input) return false;
    if (!runs_in_chain(node.op)) return node.op == Op::matmul || target_.reads_activation_layout(node);
    return graph_[group.front()].op == Op::matmul && graph_[input].shape == node.shape &&
           backend::family_of(node.op) == backend::Family::elementwise;
  }

  [[nodiscard]] bool ignores_order(const Group& group, NodeId reader, NodeId input) const {
    const Node& node = graph_[reader];
    if (graph_.root(input) != input || graph_[group.front()].op == Op::matmul) return false;
    if (is_update(node)) return std::ranges::count(node.operands().subspan(1), input) == 0;
    return is_whole_sum(node) || backend::family_of(node.op) == backend::Family::elementwise;
  }

  static bool is_whole_sum(const Node& node) { return node.op == Op::sum && node.shape.numel() == 1; }

  [[nodiscard]] bool lies_in_dense_panels(NodeId id) const {
    const Layout layout = layout_of(id);
    return is_in_panels(layout) && layout != activation_panels &&
           target_.has_dense_panels(operand_of(id, no_storage, layout));
  }

  // Such a value lacks what a target records beside a weight, so no product may read it, now or in a later plan.
  [[nodiscard]] bool may_lie_in_panels(NodeId id) const {
    return graph_[id].dtype == float32 && !values_[id].is_kept && !values_[id].has_reader_of_order;
  }

  // The layout of a weight that a chain can work on where it lies, as for a penalty and its gradient; else row-major.
  [[nodiscard]] Layout weight_order_of(const Group& group) const {
    Layout order = row_major;
    for (const NodeId id : group) {
      const Node& node = graph_[id];
      if (backend::family_of(node.op) != backend::Family::elementwise) return row_major;
      if (fusion_.is_stored[id] && !may_lie_in_panels(id)) return row_major;
      for (const NodeId input : node.operands()) {
        if (graph_[input].shape.numel() == 1 || std::ranges::count(group, input) > 0) continue;
        if (graph_[input].shape != node.shape || graph_[input].dtype != float32) return row_major;
        if (lies_in_dense_panels(input)) order = layout_of(input);
      }
    }
    return order;
  }

  // All its operands lie alike, so it takes them for row-major.
  Chain chain_in_panels(const Group& group, Layout order) {
    const auto flat = [](Operand operand) {
      operand.layout = row_major;
      return operand;
    };
    const auto fetch = [&](NodeId id) { return flat(read(id, graph_[id].shape.numel() == 1 ? row_major : order)); };
    const auto keep = [&](NodeId id) { return fusion_.is_stored[id] ? flat(write(id, order)) : Operand{}; };
    return make_chain(graph_, group, {fetch, keep}, target_.hoists_invariants());
  }

  void add_kernel(const Group& group) {
    const Node& first = graph_[group.front()];
    if (first.op == Op::matmul) {
      add_product(group);
    } else if (runs_in_chain(first.op)) {
      const Layout order = weight_order_of(group);
      finish(order == row_major ? chain_of(group) : chain_in_panels(group, order), group);
    } else if (is_update(first)) {
      finish(update_of(group.front(), false), group);
    } else {
      finish(works_on_images(first.op) ? on_images(group) : primitive_of(group.front()), group);
    }
  }

  Primitive primitive_of(NodeId id) {
    const Node& node = graph_[id];
    // Whole samples lie alike in either order, so a data set need not be converted to pick a batch from it.
    const bool keeps_channels_last =
        node.op == Op::index_select && node.attributes[0] == 0 && layout_of(node.inputs[0]) == channels_last;
    Primitive primitive{.node = node, .inputs = {}, .output = {}};
    for (const NodeId input : node.operands()) {
      const bool is_taken = keeps_channels_last || layout_of(input) == activation_panels ||
                            (is_whole_sum(node) && lies_in_dense_panels(input));
      primitive.inputs.push_back(read(input, is_taken ? layout_of(input) : row_major));
    }
    primitive.output = write(id, keeps_channels_last ? channels_last : row_major);
    return primitive;
  }

  Primitive on_images(const Group& group) {
    const NodeId id = group.front();
    const Node& node = graph_[id];
    const bool keeps_planes =
        target_.reads_planes(node.op, graph_[node.inputs[0]].shape) &&
        std::ranges::all_of(node.operands(), [&](NodeId input) { return layout_of(input) == row_major; });
    const auto layout_for = [&](const Shape& shape) { return keeps_planes ? row_major : image_layout(shape); };
    const Layout layout = layout_for(node.shape);
    if (node.op == Op::conv) keep_parameter_in(node.inputs[1], image_layout(graph_[node.inputs[1]].shape));

    Primitive primitive{.node = node, .inputs = {}, .output = {}};
    for (const NodeId input : node.operands()) primitive.inputs.push_back(read(input, layout_for(graph_[input].shape)));
    for (std::size_t i = 1; i < group.size(); ++i) {
      const Node& next = graph_[group[i]];
      const NodeId other = next.inputs[next.inputs[0] == group[i - 1] ? 1 : 0];
      if (next.op != Op::add) primitive.finish.activation = next.op;
      if (next.input_count == 1) continue;
      (next.op == Op::add ? primitive.finish.addend : primitive.finish.gate) = read(other, layout).storage;
    }
    primitive.output = write(group.back(), layout);
    if (const auto second = static_cast<NodeId>(id + 1); has_second_result(node.op) && graph_.is_needed(second)) {
      primitive.second = write(second, layout).storage;
    }
    return primitive;
  }

  static bool is_update(const Node& node) { return backend::family_of(node.op) == backend::Family::update; }

  void add_product(const Group& group) {
    const Node& node = graph_[group.front()];
    Product product{.a = read(node.inputs[0], layout_of(node.inputs[0])),
                    .b = read(node.inputs[1], right_operand_layout(node)),
                    .transpose_a = node.attributes[0] != 0,
                    .transpose_b = node.attributes[1] != 0,
                    .sink = {}};
    const Node& last = graph_[group.back()];
    if (const NodeId id = group.front(); group.size() == 1) {
      const bool suits_reader = graph_.has_one_use(id) && may_lie_in_panels(id) && node.shape.numel() > 1;
      product.sink = write(id, suits_reader ? weight_order_of(fusion_.groups[values_[id].last_group]) : row_major);
    } else if (!is_update(last)) {
      product.sink = chain_of(group);
    } else if (target_.fuses_update(layout_of(last.inputs[1]))) {
      product.sink = update_of(group.back(), true);
    } else {
      product.sink = write(group.front());
      finish(std::move(product), {group.front()});
      return finish(update_of(group.back(), false), {group.back()});
    }
    finish(std::move(product), group);
  }

  Layout right_operand_layout(const Node& product) {
    const NodeId id = product.inputs[1];
    keep_parameter_in(id, target_.weight_layout(graph_[id], product.attributes[1] != 0));
    return layout_of(id);
  }

  // A parameter takes the layout of the first kernel that wants one, for good.
  void keep_parameter_in(NodeId id, Layout layout) {
    if (!graph_[id].parameter || values_[id].layout != row_major) return;
    ensure_copy(id, layout);
    values_[id].layout = layout;
  }

  Chain chain_of(const Group& group) {
    const bool follows_product = graph_[group.front()].op == Op::matmul;
    const Layout order = order_of(group);
    const auto keep = [&](NodeId id) {
      if (!fusion_.is_stored[id]) return Operand{};
      const bool is_free = follows_product && !values_[id].is_kept && !values_[id].has_row_major_reader;
      return write(id, is_free ? target_.activation_layout(graph_[id]) : order);
    };
    // A parameter in panels is unpacked for anything but a product.
    const auto fetch = [&](NodeId id) {
      const Layout layout = layout_of(id);
      return read(id, layout == activation_panels || layout == channels_last ? layout : row_major);
    };
    return make_chain(graph_, group, {fetch, keep, order}, target_.hoists_invariants());
  }

  // A chain follows its operands into channels-last, unless it numbers its elements, or is the copy that a read makes.
  [[nodiscard]] Layout order_of(const Group& group) const {
    bool follows = false;
    for (const NodeId id : group) {
      const Node& node = graph_[id];
      const bool is_copy = node.op == Op::cast && node.dtype == graph_[node.inputs[0]].dtype;
      if (node.input_count == 0 || is_copy || node.op == Op::permute) return row_major;
      for (const NodeId input : node.operands()) follows |= layout_of(input) == channels_last;
    }
    return follows ? image_layout(graph_[group.front()].shape) : row_major;
  }

  // An update's results are the nodes from its own on, in the order of the inputs that they replace.
  Update update_of(NodeId id, bool is_fused) {
    const Node& node = graph_[id];
    // An average follows its weight's layout, which is then never converted.
    const bool follows = node.op == Op::blend && layout_of(node.inputs[0]) != activation_panels;
    const Layout layout = layout_of(node.inputs[follows ? 0 : 1]);
    Update update;
    update.op = node.op;
    update.first_scalar = node.first_scalar;
    if (!is_fused) update.gradient = read(node.inputs[0], layout).storage;
    update.parameter = overwrite(node.inputs[1], id, layout);
    for (int input = 2; input < node.input_count; ++input) {
      const auto result = static_cast<NodeId>(id + input - 1);
      if (is_floating(graph_[result].dtype)) {
        update.moments.push_back(overwrite(node.inputs[input], result, layout).storage);
      } else {
        update.step_before = read(node.inputs[input], row_major).storage;
        update.step_after = write(result).storage;
      }
    }
    return update;
  }

  [[nodiscard]] Layout layout_of(NodeId id) const { return graph_.root(id) == id ? values_[id].layout : row_major; }

  Operand read(NodeId id, Layout layout) {
    const Operand operand = ensure_copy(id, layout);
    reads_.push_back(operand.storage);
    return operand;
  }

  Operand write(NodeId id, Layout layout = row_major) {
    const Operand operand = new_operand(id, layout);
    define(id, operand.storage, layout);
    writes_.push_back(operand.storage);
    return operand;
  }

  // Memory that holds `old` and becomes `result`: its own if nothing else will look at it, otherwise a copy.
  Operand overwrite(NodeId old, NodeId result, Layout layout) {
    Operand operand = ensure_copy(old, layout);
    const Stored& value = values_[graph_.root(old)];
    const bool is_ours = schedule_.storages[operand.storage].input < 0 || graph_[graph_.root(old)].donatable;
    if (!is_ours || value.is_kept || value.last_group != group_number_ || value.reads_in_last_group > 1) {
      operand = convert(operand, new_operand(old, layout));
    }
    define(result, operand.storage, layout);
    writes_.push_back(operand.storage);
    return operand;
  }

  // NOLINTNEXTLINE(misc-no-recursion): a root is no reshape
  Operand ensure_copy(NodeId id, Layout layout) {
    Stored& value = values_[id];
    if (const NodeId root = graph_.root(id); root != id) value.copy(row_major) = ensure_copy(root, row_major).storage;
    if (value.copy(layout) == no_storage && graph_[id].op == Op::constant) value.copy(layout) = fill(id, layout);
    if (value.copy(layout) == no_storage) {
      value.copy(layout) =
          convert(operand_of(id, value.copy(value.layout), value.layout), new_operand(id, layout)).storage;
    }
    return operand_of(id, value.copy(layout), layout);
  }

  // A constant looks the same in every layout, so an optimizer's state starts in its own.
  StorageId fill(NodeId id, Layout layout) {
    const Operand operand = new_operand(id, layout);
    const auto count = static_cast<std::int64_t>(target_.bytes_of(operand) / size_of(operand.dtype));
    append(
        {make_fill(graph_[id], operand.storage, count), "constant " + to_string(operand.shape), {}, {operand.storage}});
    return operand.storage;
  }

  Operand convert(const Operand& from, const Operand& to) {
    const char* verb = from.layout == to.layout ? "copy" : to.layout == row_major ? "unpack" : "pack";
    Kernel kernel{Conversion{from, to}, fmt::format("{} {}", verb, to_string(to.shape)), {from.storage}, {to.storage}};
    if ((from.layout == channels_last) != (to.layout == channels_last)) kernel.work = make_reordering(from, to);
    append(std::move(kernel));
    return to;
  }

  [[nodiscard]] Operand operand_of(NodeId id, StorageId storage, Layout layout) const {
    return {storage, graph_[id].shape, graph_[id].dtype, layout};
  }

  Operand new_operand(NodeId id, Layout layout) {
    const Operand operand = operand_of(id, static_cast<StorageId>(schedule_.storages.size()), layout);
    schedule_.storages.push_back({.bytes = target_.bytes_of(operand), .first_kernel = -1});
    return operand;
  }

  void define(NodeId id, StorageId storage, Layout layout) {
    values_[id].layout = layout;
    values_[id].copy(layout) = storage;
  }

  void finish(decltype(Kernel::work) work, const Group& group) {
    std::string name;
    for (const NodeId id : group) name += fmt::format("{}{}", name.empty() ? "" : "+", name_of(graph_[id].op));
    name += ' ' + to_string(graph_[group.front()].shape);
    append({std::move(work), std::move(name), std::exchange(reads_, {}), std::exchange(writes_, {})});
  }

  void append(Kernel kernel) {
    const auto number = static_cast<int>(schedule_.kernels.size());
    for (const auto* storages : {&kernel.reads, &kernel.writes}) {
      for (const StorageId id : *storages) {
        Storage& storage = schedule_.storages[id];
        if (storage.first_kernel < 0) storage.first_kernel = number;
        storage.last_kernel = number;
      }
    }
    schedule_.kernels.push_back(std::move(kernel));
  }

  void collect_results() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      const Layout layout = layout_of(id);
      if (node.live && (node.op != Op::input || layout != node.layout)) {
        schedule_.results.push_back({id, ensure_copy(id, layout).storage, layout});
      }
    }
  }

  const Graph& graph_;
  const Target& target_;
  const Fusion fusion_;
  std::vector<Stored> values_;
  Schedule schedule_;
  int group_number_ = 0;
  std::vector<StorageId> reads_;  // by the kernel being made
  std::vector<StorageId> writes_;
};

}  // namespace

Schedule make_schedule(const backend::Program& program, const Target& target) {
  const Graph graph(program, target);
  return Scheduler(graph, target).run();
}

}  // namespace hayate::planner
