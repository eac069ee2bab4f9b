#include "cpu/stage_run.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "cpu/lookahead.hpp"

namespace hayate::cpu {
namespace {

using planner::no_storage;

// Bounds the time to plan, and the memory held while none can be reused.
constexpr std::size_t most_stages = 16;
// Of the largest value, for the images in hand. Two or three such are in use at a time.
constexpr Index bytes_at_once = Index{128} << 10;

const planner::Primitive& primitive_of(const planner::Kernel& kernel) {
  return std::get<planner::Primitive>(kernel.work);
}

// Besides waiting for each other, the parts of a stage fetch each other's pixels and filters.
int parts_of_stage(double cycles, Index items, int threads) {
  constexpr double times_dearer = 8;
  return parts_for({cycles / times_dearer, items}, threads);
}

bool contains(const std::vector<StorageId>& storages, StorageId storage) {
  return std::ranges::find(storages, storage) != storages.end();
}

// Further apart than a prefetcher runs on.
Index apart(Index bytes) { return bytes == 0 ? 0 : round_up(bytes, cache_line) + 16 * Index{cache_line}; }

}  // namespace

struct StageRun::Program {
  struct Step {
    std::function<void(const Share&)> run;
    Index units_per_image;
    StorageId sums;
    Index sums_bytes;
    StorageId result;
    planner::Finish finish;
    FinishLoop* finish_loop;
    Index element_bytes;
  };

  void operator()(const Frame& frame, Part part) const {
    const Part slot{part.index / slices, part.count / slices};
    Share share{.frame = frame, .batched = batched, .slot = slot.index, .slice = {part.index % slices, slices}};
    share.workspace = frame.at<std::byte>(workspace) + part.index * workspace_bytes;
    Lookahead lookahead;
    share.lookahead = &lookahead;
    if (steps.size() == 1) return call(steps[0], share, slot.of(images * steps[0].units_per_image));

    const Range own = slot.of(images);
    const auto calls = static_cast<int>(divide_up(own.size(), at_once));
    for (int number = 0; number < calls; ++number, share.is_first = false) {
      const Range few = Part{number, calls}.of(own.size());
      share.first_image = own.begin + few.begin;
      const Range next{own.begin + few.end, std::min(own.begin + few.end + at_once, own.end)};
      std::array<Lookahead::Bytes, 2 * most_stages> ranges;
      lookahead = {stored_parts(frame, next, ranges), idle_cycles_per_image * static_cast<double>(few.size())};
      for (const Step& step : steps) call(step, share, {0, few.size() * step.units_per_image});
    }
  }

  // Where some images lie in the storages that hold the whole batch, for as many of those as there is room.
  std::span<Lookahead::Bytes> stored_parts(const Frame& frame, Range some, std::span<Lookahead::Bytes> room) const {
    std::size_t count = 0;
    for (const Batched& each : batched) {
      if (each.slot_bytes > 0 || count == room.size()) continue;
      const std::byte* data = frame.at<std::byte>(each.storage);
      room[count++] = {data + some.begin * each.image_bytes, data + some.end * each.image_bytes};
    }
    return room.first(count);
  }

  static void call(const Step& step, Share& share, Range units) {
    share.units = units;
    if (step.sums != no_storage) share.sums = share.frame.at<std::byte>(step.sums) + share.slot * step.sums_bytes;
    share.finish = {step.finish_loop, step.element_bytes, share.at<std::byte>(step.result),
                    share.at<std::byte>(step.finish.addend), share.at<std::byte>(step.finish.gate)};
    step.run(share);
  }

  Index images;
  Index at_once;
  int slices;
  std::vector<Batched> batched;
  StorageId workspace = no_storage;
  Index workspace_bytes = 0;
  double idle_cycles_per_image = 1;
  std::vector<Step> steps{};
};

StageRun::Member StageRun::member_of(int kernel, Stage stage) const {
  const planner::Primitive& primitive = primitive_of(schedule_.kernels[kernel]);
  const Op op = primitive.node.op;
  Member member{kernel, std::move(stage), primitive.inputs[0].shape[0], {}, {}, 1, false};
  Index batched_bytes = 0;
  const auto note = [&](StorageId storage, const planner::Operand& like, bool is_filters) {
    if (storage == no_storage) return;
    if (like.shape.rank() != 4 || is_filters) return member.whole.push_back(storage);
    member.batched.push_back({storage, like.shape.product(1, 4) * static_cast<Index>(size_of(like.dtype))});
    batched_bytes += member.images * member.batched.back().image_bytes;
  };
  for (int i = 0; const planner::Operand& input : primitive.inputs) {
    note(input.storage, input, i++ == 1 && (op == Op::conv || op == Op::conv_input_gradient));
  }
  for (const StorageId storage :
       {primitive.output.storage, primitive.second, primitive.finish.addend, primitive.finish.gate}) {
    note(storage, primitive.output, op == Op::conv_weight_gradient);
  }

  // Threads divide the filters instead of the images if those are the larger, or if the images are too few.
  const Index units = member.images * member.stage.units_per_image;
  const int parts = parts_of_stage(member.stage.cycles, units * member.stage.panels, threads_);
  if (units < parts || member.stage.weight_bytes * parts > 2 * batched_bytes) {
    member.slices = static_cast<int>(std::gcd(member.stage.panels, parts));
  }
  const bool divides_evenly = member.images % parts == 0 || member.images >= Index{8} * parts;
  const auto is_also_whole = [&](const Batched& each) { return contains(member.whole, each.storage); };
  member.can_join =
      member.slices == 1 && member.images > 0 && divides_evenly && std::ranges::none_of(member.batched, is_also_whole);
  return member;
}

bool StageRun::depends_on_whole(const Member& later) const {
  return std::ranges::any_of(members_, [&](const Member& earlier) {
    const auto is_whole_there = [&](const Batched& each) { return contains(earlier.whole, each.storage); };
    const auto is_made_there = [&](StorageId id) {
      return contains(schedule_.kernels[earlier.kernel].writes, id) ||
             std::ranges::count(earlier.batched, id, &Batched::storage) > 0;
    };
    return std::ranges::any_of(later.batched, is_whole_there) || std::ranges::any_of(later.whole, is_made_there);
  });
}

void StageRun::add(int kernel, Stage stage, std::vector<Task>& tasks) {
  Member member = member_of(kernel, std::move(stage));
  const bool joins = !members_.empty() && members_.size() < most_stages && member.can_join &&
                     members_.back().can_join && member.images == members_.back().images && !depends_on_whole(member);
  if (!joins) close(tasks);
  members_.push_back(std::move(member));
}

Index StageRun::images_at_once(int slots) const {
  Index least = 1;
  Index largest = 1;
  for (const Member& member : members_) {
    least = std::max(least, member.stage.least_images);
    for (const Batched& each : member.batched) largest = std::max(largest, each.image_bytes);
  }
  return std::min(std::max(least, bytes_at_once / largest), divide_up(members_.front().images, slots));
}

// The stages overlap in time, so all that any of them touches must last through them all.
std::vector<Batched> StageRun::place_storages(int slots, Index at_once) {
  const int first = members_.front().kernel;
  const int last = members_.back().kernel;
  std::vector<Batched> all;
  for (const Member& member : members_) {
    for (Batched each : member.batched) {
      if (std::ranges::count(all, each.storage, &Batched::storage) > 0) continue;
      planner::Storage& storage = schedule_.storages[each.storage];
      const bool is_inside =
          storage.input < 0 && storage.first_kernel >= first && storage.last_kernel <= last &&
          std::ranges::count(schedule_.results, each.storage, &planner::Schedule::Result::storage) == 0;
      if (is_inside && members_.size() > 1) {
        each.slot_bytes = apart(at_once * each.image_bytes);
        storage.bytes = static_cast<std::size_t>(slots * each.slot_bytes);
      }
      all.push_back(each);
    }
  }
  for (const Member& member : members_) {
    std::vector<StorageId> touched = member.whole;
    for (const Batched& each : member.batched) touched.push_back(each.storage);
    if (member.stage.packing) touched.push_back(member.stage.packing->packed);
    for (const StorageId id : touched) {
      planner::Storage& storage = schedule_.storages[id];
      storage.first_kernel = std::min(storage.first_kernel, first);
      storage.last_kernel = std::max(storage.last_kernel, last);
    }
  }
  return all;
}

StorageId StageRun::scratch(Index bytes) {
  return schedule_.add_scratch(static_cast<std::size_t>(bytes), members_.front().kernel, members_.back().kernel);
}

void StageRun::close(std::vector<Task>& tasks) {
  if (members_.empty()) return;
  const Member& first = members_.front();
  Work work{0, first.images * (members_.size() == 1 ? first.stage.units_per_image : 1)};
  for (const Member& member : members_) work.cycles += member.stage.cycles / first.slices;
  const int slots = parts_of_stage(work.cycles, work.items, threads_ / first.slices);
  const Index at_once = images_at_once(slots);
  Program program{first.images, at_once, first.slices, place_storages(slots, at_once)};

  Task run{.name = {}, .run = {}, .parts = slots * first.slices, .reads = {}, .writes = {}};
  std::vector<Task> totals;
  for (Member& member : members_) {
    Stage& stage = member.stage;
    const planner::Kernel& kernel = schedule_.kernels[member.kernel];
    const planner::Primitive& primitive = primitive_of(kernel);
    run.name += (run.name.empty() ? "" : ", ") + kernel.name;
    run.reads.insert(run.reads.end(), kernel.reads.begin(), kernel.reads.end());
    if (stage.packing) {
      tasks.push_back({"pack for " + kernel.name,
                       stage.packing->run,
                       parts_for(stage.packing->work, run.parts),
                       {primitive.inputs[1].storage},
                       {stage.packing->packed}});
      run.reads.push_back(stage.packing->packed);
    }
    const Index sums_bytes = apart(stage.sums_bytes);
    if (stage.total) {
      member.sums = scratch(slots * sums_bytes);
      run.writes.push_back(member.sums);
      const auto add_up = [total = stage.total->run, sums = member.sums, sums_bytes, slots](const Frame& frame,
                                                                                            Part part) {
        total(frame, {frame.at<std::byte>(sums), sums_bytes, slots}, part);
      };
      totals.push_back(
          {"total of " + kernel.name, add_up, parts_for(stage.total->work, threads_), kernel.reads, kernel.writes});
      totals.back().reads.push_back(member.sums);
    } else {
      run.writes.insert(run.writes.end(), kernel.writes.begin(), kernel.writes.end());
    }
    program.workspace_bytes = std::max(program.workspace_bytes, apart(stage.workspace_bytes));
    program.idle_cycles_per_image += stage.idle_memory_cycles / static_cast<double>(std::max<Index>(first.images, 1));
    const DType dtype = primitive.node.dtype;
    program.steps.push_back({std::move(stage.run), stage.units_per_image, member.sums, sums_bytes,
                             primitive.output.storage, primitive.finish, finish_loop(primitive.finish, dtype),
                             static_cast<Index>(size_of(dtype))});
  }
  program.workspace = scratch(run.parts * program.workspace_bytes);
  run.writes.push_back(program.workspace);
  run.run = std::move(program);
  tasks.push_back(std::move(run));
  std::ranges::move(totals, std::back_inserter(tasks));
  members_.clear();
}

}  // namespace hayate::cpu
