// Each kind of kernel, as tasks.
#pragma once

#include "cpu/task_builder.hpp"

namespace hayate::cpu {

void add_tasks(const planner::Chain& chain, TaskBuilder& tasks);
void add_tasks(const planner::Product& product, TaskBuilder& tasks);
void add_tasks(const planner::Update& update, TaskBuilder& tasks);
void add_tasks(const planner::Conversion& conversion, TaskBuilder& tasks);
void add_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);

void add_reduce_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_index_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_softmax_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_conv_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_pool_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_norm_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_lrn_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_crop_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_check_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);

}  // namespace hayate::cpu
