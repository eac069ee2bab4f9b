// Elementwise chains. A thread runs the planner's instructions over four elements at once, so that it decodes each
// instruction once and has four loads in flight.
#pragma once

#include <stdexcept>
#include <vector>

#include "cuda/kernels/block.cuh"

namespace hayate::cuda {

struct ChainCode {
  /// A register is live between two uses, and an op makes a result and uses at most three.
  static constexpr int max_registers = planner::Chain::max_ops * 3 / 2 + 4;

  struct Access {
    StorageId storage;
    int start_scalar;
    unsigned start_stride;
    bool is_contiguous;
    unsigned strides[max_rank];
  };

  int rank;
  Divisor sizes[max_rank];
  Entries<Access> accesses;
  Entries<planner::Chain::Instruction> instructions;
};

/// A value for each of a thread's elements. It is read as the dtype that it was written as.
class alignas(16) Register {
 public:
  template <class T>
  [[nodiscard]] __device__ T get(int k) const {
    return values_of<T>(*this)[k];
  }
  /// Sets element k to `make(k)`.
  template <class Make>
  __device__ void fill(Make make) {
    decltype(make(0)) values[elements_per_thread];
    for (int k = 0; k < elements_per_thread; ++k) values[k] = make(k);
    for (int k = 0; k < elements_per_thread; ++k) values_of<decltype(make(0))>(*this)[k] = values[k];
  }
  /// The same, with one copy of a long formula.
  template <class Make>
  __device__ void fill_in_turn(Make make) {
    HAYATE_ROLLED
    for (int k = 0; k < elements_per_thread; ++k) values_of<decltype(make(0))>(*this)[k] = make(k);
  }

 private:
  template <class T, class Self>
  static __device__ auto& values_of(Self& self) {
    if constexpr (std::is_same_v<T, float>) return self.floats_;
    if constexpr (std::is_same_v<T, double>) return self.doubles_;
    if constexpr (std::is_same_v<T, std::int64_t>) return self.integers_;
    if constexpr (sizeof(T) == 1) return self.bytes_;
  }

  union {
    float floats_[elements_per_thread];
    double doubles_[elements_per_thread];
    std::int64_t integers_[elements_per_thread];
    std::uint8_t bytes_[elements_per_thread];
  };
};

__device__ inline float uniform_at(unsigned element, std::uint64_t draw, std::uint64_t seed) {
  constexpr unsigned counters = philox_counters_per_run;
  const auto words = philox<std::uint32_t>(element / philox_run * counters + element % counters, 0, draw, seed);
  const unsigned which = element % philox_run / counters;
  const std::uint32_t word = which == 0 ? words.w0 : which == 1 ? words.w1 : which == 2 ? words.w2 : words.w3;
  return static_cast<float>(word >> uniform_discarded_bits) * uniform_scale;
}

class ChainRunner {
 public:
  __device__ ChainRunner(const ChainCode& code, const Block& block, const Elements& elements, Register* registers)
      : code_(code), block_(block), elements_(elements), registers_(registers) {}

  /// `product` is what an access without storage loads.
  __device__ void run(const Register* product) {
    for (int number = 0; number < code_.instructions.count; ++number) {
      const Instruction instruction = block_.at(code_.instructions)[number];
      Register& result = registers_[instruction.result];
      if (instruction.operand_count > 0) {
        with_storage_type(instruction.operand_dtype, [&](auto type) { compute<decltype(type)>(instruction, result); });
      } else if (instruction.op != Op::input) {
        generate(instruction, result);
      } else if (const Access& from = block_.at(code_.accesses)[instruction.load]; from.storage == no_storage) {
        result = *product;  // NOLINT(clang-analyzer-core.NonNullParamChecker)
      } else {
        load(from, instruction.dtype, result);
      }
      if (instruction.store < 0) continue;
      const Access& to = block_.at(code_.accesses)[instruction.store];
      with_storage_type(instruction.dtype, [&](auto type) { store<decltype(type)>(to, result); });
    }
  }

 private:
  using Instruction = planner::Chain::Instruction;
  using Access = ChainCode::Access;

  [[nodiscard]] __device__ Quad<unsigned> places_in(const Access& access) const {
    Quad<unsigned> rest = quad_of([&](int k) { return elements_.first + k; });
    Quad<unsigned> places{};
    HAYATE_ROLLED
    for (int dim = code_.rank - 1; dim > 0; --dim) {
      for (int k = 0; k < elements_per_thread; ++k) {
        const auto [outer, within] = code_.sizes[dim].divide(rest.at[k]);
        places.at[k] += within * access.strides[dim];
        rest.at[k] = outer;
      }
    }
    return quad_of([&](int k) { return places.at[k] + rest.at[k] * access.strides[0]; });
  }

  __device__ void load(const Access& access, DType dtype, Register& result) const {
    const Index start =
        access.start_scalar < 0 ? 0 : block_.scalars(access.start_scalar)->integer() * access.start_stride;
    const void* data = block_.at<void>(access.storage);
    const Quad<unsigned> places = access.is_contiguous ? Quad<unsigned>{} : places_in(access);
    with_storage_type(dtype, [&](auto zero) {
      const auto* values = static_cast<const decltype(zero)*>(data) + start;
      const auto quad = access.is_contiguous
                            ? load_quad(values + elements_.first, elements_.count)
                            : quad_of([&](int k) { return k < elements_.count ? values[places.at[k]] : zero; });
      result.fill([&](int k) { return quad.at[k]; });
    });
  }

  // A chain stores only whole results.
  template <class T>
  __device__ void store(const Access& access, const Register& values) const {
    store_quad(quad_of([&](int k) { return values.get<T>(k); }), block_.at<T>(access.storage) + elements_.first,
               elements_.count);
  }

  __device__ void generate(const Instruction& instruction, Register& result) const {
    const ScalarWord* scalars = block_.scalars(instruction.first_scalar);
    if (instruction.op == Op::uniform) {
      result.fill([&](int k) { return uniform_at(elements_.first + k, scalars[1].integer(), scalars[0].integer()); });
    } else if (instruction.op == Op::arange) {
      result.fill([&](int k) { return Index{elements_.first} + k; });
    } else {
      with_storage_type(instruction.dtype,
                        [&](auto type) { result.fill([&](int) { return scalars->as<decltype(type)>(); }); });
    }
  }

  template <class T>
  __device__ void compute(const Instruction& instruction, Register& result) const {
    const Register& a = registers_[instruction.operands[0]];
    const Register& b = registers_[instruction.operands[1]];
    if (instruction.op == Op::where) {
      const Register& c = registers_[instruction.operands[2]];
      result.fill([&](int k) { return a.get<std::uint8_t>(k) != 0 ? b.get<T>(k) : c.get<T>(k); });
    } else if (instruction.op != Op::cast) {
      with_formula(instruction.op, [&](auto known) { apply<decltype(known)::value, T>(a, b, result); });
    } else if (instruction.dtype == boolean) {
      result.fill([&](int k) { return convert<bool>(a.get<T>(k)); });
    } else {
      with_storage_type(instruction.dtype,
                        [&](auto type) { result.fill([&](int k) { return convert<decltype(type)>(a.get<T>(k)); }); });
    }
  }

  template <Op op, class T>
  static __device__ void apply(const Register& a, const Register& b, Register& result) {
    constexpr bool is_for_reals = op == Op::div || op == Op::sqrt || backend::is_transcendental(op);
    if constexpr (is_for_reals && std::is_integral_v<T>) {
      // Core has converted the operands.
    } else if constexpr (is_binary<op>) {
      result.fill([&](int k) { return binary<op>(a.get<T>(k), b.get<T>(k)); });
    } else if constexpr (backend::is_transcendental(op)) {
      result.fill_in_turn([&](int k) { return unary<op>(a.get<T>(k)); });
    } else {
      result.fill([&](int k) { return static_cast<T>(unary<op>(a.get<T>(k))); });
    }
  }

  const ChainCode& code_;
  const Block block_;
  const Elements elements_;
  Register* registers_;
};

/// Not inlined, so that chains and products share one copy. The registers are indexed at run time and so live in local
/// memory; they are apart from the runner, and its other members come by value, so that nothing else does.
__device__ __noinline__ inline void run_chain(Entries<ChainCode> code, Block block, Elements elements,
                                              const Register* product) {
  Register registers[ChainCode::max_registers];
  if (elements.count > 0) ChainRunner(*block.at(code), block, elements, registers).run(product);
}

struct ChainTask {
  static constexpr TaskKind kind = TaskKind::chain;

  __device__ void run(const Block& block) const { run_chain(code, block, Elements::of(block, share, count), nullptr); }

  Entries<ChainCode> code;
  unsigned count;
  unsigned share;
};

inline bool is_contiguous(const planner::Chain::Access& access, const Shape& shape) {
  for (int dim = 0; dim < shape.rank(); ++dim) {
    if (shape[dim] > 1 && access.strides[dim] != shape.product(dim + 1, shape.rank())) return false;
  }
  return true;
}

inline Entries<ChainCode> encode(const planner::Chain& chain, Table& table) {
  if (chain.registers > ChainCode::max_registers) throw std::logic_error("a chain has too many registers");
  ChainCode code{};
  code.rank = chain.shape.rank();
  std::ranges::transform(chain.shape, code.sizes, Divisor::of);
  std::vector<ChainCode::Access> accesses;
  for (const planner::Chain::Access& access : chain.accesses) {
    accesses.push_back({access.storage,
                        access.start_scalar,
                        static_cast<unsigned>(access.start_stride),
                        is_contiguous(access, chain.shape),
                        {}});
    for (int dim = 0; dim < code.rank; ++dim) accesses.back().strides[dim] = static_cast<unsigned>(access.strides[dim]);
  }
  code.accesses = table.add(accesses);
  code.instructions = table.add(chain.instructions);
  return table.add(std::vector{code});
}

/// Those that the chain touches only at each element's own place.
inline std::vector<StorageId> local_storages(const planner::Chain& chain) {
  std::vector<StorageId> local(chain.accesses.size());
  std::ranges::transform(chain.accesses, local.begin(), &planner::Chain::Access::storage);
  for (const planner::Chain::Access& access : chain.accesses) {
    if (access.start_scalar >= 0 || !is_contiguous(access, chain.shape)) std::erase(local, access.storage);
  }
  return local;
}

}  // namespace hayate::cuda
