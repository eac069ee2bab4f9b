#include "cpu/kernels/chain.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panels.hpp"

namespace hayate::cpu {
namespace {

double cycles_of(const planner::Chain::Instruction& instruction) {
  const bool is_maths = instruction.op == Op::sqrt || backend::is_transcendental(instruction.op);
  if (is_maths && instruction.dtype == float64) return 15;
  if (is_maths || instruction.op == Op::uniform) return 1;
  return instruction.store >= 0 ? 0.25 : 0.1;
}

bool is_one_piece(const ChainRunner::Tile& tile, Index row_stride, Index column_stride) {
  return (column_stride == 1 || tile.columns.size() == 1) &&
         (tile.rows.size() == 1 || row_stride == tile.columns.size());
}

}  // namespace

ChainProgram::ChainProgram(const planner::Chain& chain, bool is_alone)
    : shape_(chain.shape),
      planes_(shape_.product(0, shape_.rank() - 2)),
      rows_(shape_.rank() >= 2 ? shape_[shape_.rank() - 2] : 1),
      columns_(shape_.rank() >= 1 ? shape_[shape_.rank() - 1] : 1) {
  const int rank = shape_.rank();
  for (const planner::Chain::Access& access : chain.accesses) {
    accesses_.push_back({access, rank >= 2 ? access.strides[rank - 2] : 0, rank >= 1 ? access.strides[rank - 1] : 0});
  }
  Index widest = 1;
  for (const planner::Chain::Instruction& instruction : chain.instructions) {
    Step step{instruction, nullptr, block_move(instruction.dtype), static_cast<Index>(size_of(instruction.dtype))};
    if (step.operand_count > 0) step.loop = element_loop(step.op, step.dtype, step.operand_dtype);
    (step.is_same ? once_ : each_tile_).push_back(step);
    widest = std::max(widest, step.element_bytes);
    cycles_per_element_ += cycles_of(instruction);
  }  // A broadcast or a copy can be loaded straight into its place.
  if (each_tile_.size() == 2 && each_tile_[0].op == Op::input && each_tile_[0].store < 0 &&
      each_tile_[1].op == Op::cast && each_tile_[1].dtype == each_tile_[0].dtype &&
      each_tile_[1].operands[0] == each_tile_[0].result) {
    each_tile_[0].store = each_tile_[1].store;
    each_tile_.pop_back();
  }

  // Long enough to hide the cost of a call, and short enough to stay in L1, or to leave most of that to a product. Few
  // elements make short tiles, for threads to share.
  constexpr Index most_bytes_alone = 24 << 10;
  // One loop keeps all its streams from memory going by itself. Several loops would each leave the others' idle.
  const auto loops = std::ranges::count_if(each_tile_, [](const Step& step) { return step.loop != nullptr; });
  prefetches_ = is_alone && loops > 1 && shape_.numel() >= 1 << 18;
  Index longest_tile = is_alone && !prefetches_ && shape_.numel() > 16'384 ? 2048 : 512;
  while (longest_tile > 512 && longest_tile * chain.registers * widest > most_bytes_alone) longest_tile /= 2;
  constexpr Index whole_lines = cache_line;
  const Index fitting = static_cast<Index>(register_bytes) / (chain.registers * widest) / whole_lines * whole_lines;
  tile_elements_ = std::min(longest_tile, fitting);
  register_stride_ = tile_elements_ * widest;
}

bool ChainProgram::transposes() const {
  return std::ranges::any_of(accesses_, [](const Access& access) {
    return access.row_stride > 0 && access.column_stride > access.row_stride;
  });
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): registers are written before they are read
ChainRunner::ChainRunner(const ChainProgram& program, const Frame& frame) : program_(program), frame_(frame) {
  registers_[0] = nullptr;  // what an instruction passes for the operands that it lacks
  const Tile whole{.rows = {0, 1}, .columns = {0, std::min(program.tile_elements_, program.rows_ * program.columns_)}};
  for (const Step& step : program.once_) {
    std::byte* home = home_of(step);
    if (step.op == Op::constant) {
      generate(step, whole, home);
    } else {
      step.move(home, 0, address(program.accesses_[step.load], step, whole), 0, 0, 1, whole.columns.size());
    }
    registers_[step.result] = home;
  }
}

void ChainRunner::run(const Tile& tile) {
  const Index rows = tile.rows.size();
  const Index columns = tile.columns.size();
  for (const Step& step : program_.each_tile_) {
    const ChainProgram::Access* stored = step.store >= 0 ? &program_.accesses_[step.store] : nullptr;
    std::byte* destination = stored != nullptr ? address(*stored, step, tile) : nullptr;
    std::byte* out =
        stored != nullptr && is_one_piece(tile, row_stride(*stored, tile), 1) ? destination : home_of(step);

    const void* result = out;
    if (step.loop != nullptr) {
      const auto [a, b, c] = step.operands;
      step.loop(out, registers_[a], registers_[b], registers_[c], rows * columns);
    } else if (step.op == Op::input) {
      result = load(step, tile, out);
    } else {
      generate(step, tile, out);
    }
    if (program_.prefetches_ && result != home_of(step)) {
      const Index bytes = rows * columns * step.element_bytes;
      prefetch(static_cast<const std::byte*>(result) + 2 * bytes, bytes);
    }
    registers_[step.result] = result;
    if (stored != nullptr && result != destination) {
      step.move(destination, row_stride(*stored, tile), result, columns, 1, rows, columns);
    }
  }
}

void ChainRunner::run_rows(Tile tile) {
  const Index height = program_.tile_elements_ / tile.columns.size();
  for (const Index end = tile.rows.end; tile.rows.begin < end; tile.rows.begin += height) {
    tile.rows.end = std::min(tile.rows.begin + height, end);
    run(tile);
    tile.product += height * tile.product_stride;
  }
}

Index ChainRunner::row_stride(const ChainProgram::Access& access, const Tile& tile) {
  return access.layout == planner::activation_panels ? round_up(tile.columns.size(), strip) : access.row_stride;
}

std::byte* ChainRunner::address(const ChainProgram::Access& access, const Step& step, const Tile& tile) const {
  Index offset = tile.rows.begin * access.row_stride + tile.columns.begin * access.column_stride;
  if (access.layout == planner::activation_panels) {
    offset = Panels(program_.rows_, program_.columns_).offset(tile.columns.begin / panel_width, tile.rows.begin);
  }
  if (access.start_scalar >= 0) offset += frame_.scalars(access.start_scalar)->integer() * access.start_stride;
  Index plane = tile.plane;
  for (int dim = program_.shape_.rank() - 3; plane > 0; --dim) {
    offset += plane % program_.shape_[dim] * access.strides[dim];
    plane /= program_.shape_[dim];
  }
  return frame_.at<std::byte>(access.storage) + offset * step.element_bytes;
}

const void* ChainRunner::load(const Step& step, const Tile& tile, std::byte* spare) const {
  const ChainProgram::Access& access = program_.accesses_[step.load];
  const bool is_product = access.storage == planner::no_storage;
  const void* source = is_product ? static_cast<const void*>(tile.product) : address(access, step, tile);
  const Index stride = is_product ? tile.product_stride : row_stride(access, tile);
  const Index column_stride = is_product ? 1 : access.column_stride;
  if (is_one_piece(tile, stride, column_stride)) return source;
  step.move(spare, tile.columns.size(), source, stride, column_stride, tile.rows.size(), tile.columns.size());
  return spare;
}

void ChainRunner::generate(const Step& step, const Tile& tile, std::byte* out) const {
  const ScalarWord* scalars = frame_.scalars(step.first_scalar);
  const Index stride = program_.columns_;
  const Index first = (tile.plane * program_.rows_ + tile.rows.begin) * stride + tile.columns.begin;
  const bool is_one_run = step.op == Op::constant || tile.columns.size() == stride;
  const Index runs = is_one_run ? 1 : tile.rows.size();
  const Index length = is_one_run ? tile.rows.size() * tile.columns.size() : tile.columns.size();

  if (step.op == Op::uniform) {
    program_.fill_uniform_(reinterpret_cast<float*>(out), first, stride, runs, length, scalars[1].integer(),
                           scalars[0].integer());
  } else if (step.op == Op::arange) {
    auto* numbers = reinterpret_cast<Index*>(out);
    for (Index run = 0; run < runs; ++run, numbers += length)
      std::iota(numbers, numbers + length, first + run * stride);
  } else {
    with_storage_type(step.dtype, [&]<class T>(T value) {
      value = scalars->as<T>();
      step.move(out, 0, &value, 0, 0, 1, length);
    });
  }
}

void add_tasks(const planner::Chain& chain, TaskBuilder& tasks) {
  if (chain.shape.numel() == 0) return;
  const ChainProgram program(chain, true);
  // A transposing tile is nearly square, so that it uses all of each cache line that it reads.
  const Index transposing_columns = program.tile_elements() > 512 ? 64 : 32;
  const Index columns =
      std::min(program.columns(), program.transposes() ? transposing_columns : program.tile_elements());
  // A long row goes alone, so that what is broadcast down the rows can be read where it lies.
  const Index rows = columns >= 512 ? 1 : program.tile_elements() / columns;
  const Index across = divide_up(program.columns(), columns);
  const Index down = divide_up(program.rows(), rows);
  const Index tiles = program.planes() * down * across;

  const double cycles = program.cycles_per_element() * static_cast<double>(chain.shape.numel());
  tasks.add({cycles, tiles}, [=](const Frame& frame, Part part) {
    ChainRunner runner(program, frame);
    const Range share = part.of(tiles);
    Index plane = share.begin / across / down;
    Index row = share.begin / across % down * rows;
    Index column = share.begin % across * columns;
    for (Index tile = share.begin; tile < share.end; ++tile) {
      runner.run({plane,
                  {row, std::min(row + rows, program.rows())},
                  {column, std::min(column + columns, program.columns())}});
      if (column += columns; column < program.columns()) continue;
      column = 0;
      if (row += rows; row < program.rows()) continue;
      row = 0;
      ++plane;
    }
  });
}

}  // namespace hayate::cpu
