// Core, data sets and nn work on a device whose memory the host cannot read. This program stands one in for `cuda`, by
// replacing the library's backend_for(): it is the CPU backend behind addresses that fault when they are followed.
#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/backend.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::backend {
namespace {

// Its own inverse.
void* disguised(const void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) ^ (std::uintptr_t{1} << 54));
}

class DistantStream final : public Stream {
 public:
  std::unique_ptr<Plan> prepare(const Program& program) override { return inner_->prepare(program); }
  std::optional<DataFault> synchronize() override { return inner_->synchronize(); }
  void clear_fault() override { inner_->clear_fault(); }

  void run(const Plan& plan, const RunArguments& arguments) override {
    std::vector<void*> buffers;
    for (const void* buffer : arguments.buffers) buffers.push_back(disguised(buffer));
    RunArguments real = arguments;
    real.buffers = buffers;
    real.arena = disguised(arguments.arena);
    inner_->run(plan, real);
  }

 private:
  std::unique_ptr<Stream> inner_ = cpu::cpu_backend().make_stream();
};

class DistantBackend final : public Backend {
 public:
  static constexpr std::size_t largest_block = std::size_t{1} << 26;

  [[nodiscard]] DeviceInfo info() const override { return inner_.info(); }
  std::unique_ptr<Stream> make_stream() override { return std::make_unique<DistantStream>(); }

  void* allocate(std::size_t bytes) override {
    if (bytes > largest_block) throw Error("cuda:0", "out of memory");
    return disguised(inner_.allocate(bytes));
  }
  void deallocate(void* address, std::size_t bytes) noexcept override { inner_.deallocate(disguised(address), bytes); }
  void trim() noexcept override { inner_.trim(); }
  std::int64_t available_bytes() override { return largest_block; }

  void copy_to_device(void* destination, const void* host, std::size_t bytes) override {
    inner_.copy_to_device(disguised(destination), host, bytes);
  }
  void copy_to_host(void* host, const void* source, std::size_t bytes) override {
    inner_.copy_to_host(host, disguised(source), bytes);
  }

 private:
  Backend& inner_ = cpu::cpu_backend();
};

}  // namespace

Backend& backend_for(Device device) {
  static auto* const distant = new DistantBackend;
  return device.is_cpu() ? cpu::cpu_backend() : *distant;
}

}  // namespace hayate::backend

namespace hayate::test {

TEST_CASE("a model and its optimizer move to another device in mid-training, and train alike") {
  const auto weights_after = [](Device device) {
    Perceptron job;
    job.step();
    job.model.to(device);
    nn::fit(job.model, datasets::from_tensors(job.inputs, job.labels), job.adam, nn::cross_entropy,
            {.epochs = 2, .batch_size = 10, .verbosity = nn::Verbosity::silent});
    CHECK(job.model.parameters()[0].device() == device);
    return tensor(job.weights());
  };
  CHECK(relative_error(weights_after(Device{"cuda"}), weights_after({})) < 1e-6);
}

TEST_CASE("values, gradients and printing cross between devices, and ops do not") {
  const Device other{"cuda"};
  const Tensor x = tensor(std::vector<float>{1, 2}).set_requires_grad();
  const Tensor there = x.to(other);
  there.square().sum().backward();
  CHECK(identical(x.grad(), x.detach() * 2));
  CHECK_THAT(to_string(there), Mentions({"[1., 2.]", "device=cuda:0"}));
  CHECK_ERROR(x + there, "add", "cpu", "cuda:0");
  CHECK_ERROR(matmul(there, x), "matmul", "cpu", "cuda:0");
}

TEST_CASE("running out of memory loses only what does not fit") {
  const TensorOptions there{.device = Device{"cuda"}};
  const Tensor before = ones({4}, there) * 3;
  const Tensor huge = ones({100'000'000}, there);
  const Tensor after = before + 1;
  CHECK_ERROR(flush(), "out of memory");
  CHECK((before + after).sum().item<float>() == 28);
  CHECK_ERROR(huge + 1, "lack of memory");
  CHECK_ERROR(huge.to(Device{}), "lack of memory");
}

TEST_CASE("a step that runs out of memory is called off, and training goes on from before it") {
  const int earlier_steps = GENERATE(0, 2);
  const auto weights_after = [&](bool has_mishap) {
    Perceptron job;
    job.move_to(Device{"cuda"});
    for (int step = 0; step < earlier_steps; ++step) job.step();
    if (has_mishap) {
      const Tensor loss = job.loss() * ones({100'000'000}, {.device = Device{"cuda"}}).mean();
      loss.backward();
      CHECK_ERROR(job.adam.step(), "out of memory");
      CHECK(job.adam.steps() == earlier_steps);
    }
    manual_seed(2);
    job.step();
    return job.weights();
  };
  CHECK(weights_after(true) == weights_after(false));
}

}  // namespace hayate::test
