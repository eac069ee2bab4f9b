#pragma once

#include <vector>

#include "cpu/stage.hpp"

namespace hayate::cpu {

/// Consecutive stages, as one task. Each thread takes a few of its images through all of them before the next few, so
/// what only they read never leaves the cache, and takes no memory for the rest of the batch.
class StageRun {
 public:
  StageRun(planner::Schedule& schedule, int threads) : schedule_(schedule), threads_(threads) {}

  /// The stage of a kernel that is a Primitive. If it cannot join the others, they are first added to `tasks`.
  void add(int kernel, Stage stage, std::vector<Task>& tasks);
  void close(std::vector<Task>& tasks);

 private:
  struct Member {
    int kernel;
    Stage stage;
    Index images;
    std::vector<Batched> batched;
    std::vector<StorageId> whole;  // what it reads or writes other than image by image
    int slices;
    bool can_join;
    StorageId sums = planner::no_storage;
  };
  struct Program;

  [[nodiscard]] Member member_of(int kernel, Stage stage) const;
  [[nodiscard]] bool depends_on_whole(const Member& later) const;
  [[nodiscard]] Index images_at_once(int slots) const;
  std::vector<Batched> place_storages(int slots, Index at_once);
  StorageId scratch(Index bytes);

  planner::Schedule& schedule_;
  int threads_;
  std::vector<Member> members_;
};

}  // namespace hayate::cpu
