#include "trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <hayate/hayate.hpp>
#include <hayate/staged_file.hpp>
#include <iostream>
#include <new>
#include <optional>
#include <stdexcept>
#include <vector>

#include "auto_device.hpp"
#include "data.hpp"
#include "flags.hpp"
#include "report.hpp"

namespace trainer {
namespace {

namespace hy = hayate;

constexpr int failure_status = 1;
constexpr int usage_status = 2;

// Runs `action`, and lays an error at the door of `flag`.
template <class Action>
auto on_behalf_of(std::string_view flag, const Action& action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", flag, error.what()));
  }
}

hy::Device parse_device(const std::string& name) {
  try {
    return hy::Device{name};
  } catch (const hy::Error&) {
    throw std::runtime_error(fmt::format("expected cpu, cuda, cuda:N or auto, got \"{}\"", name));
  }
}

// Nothing for `auto`, which has to wait for the model.
std::optional<hy::Device> usable_device(const std::string& name) {
  if (name == "auto") return std::nullopt;
  const hy::Device device = parse_device(name);
  hy::device_info(device);
  return device;
}

Work work_of(hy::nn::Module& model, const Job& job, double weight_uses) {
  Work work{.parameters = 0,
            .layers = 0,
            .batch_size = std::min(job.fit_options.batch_size, job.train.size()),
            .steps = job.total_steps(job.train),
            .weight_uses = weight_uses};
  for (const hy::Tensor& parameter : model.parameters()) {
    work.parameters += parameter.numel();
    if (parameter.shape().rank() > 1) ++work.layers;
  }
  return work;
}

hy::Device choose_and_explain(const Work& work) {
  const auto [device, reason] = auto_device(work);
  if (!reason.empty()) std::cout << fmt::format("auto: chose {}; {}\n", to_string(device), reason);
  return device;
}

std::string describe(hy::Device device) {
  const hy::DeviceInfo info = hy::device_info(device);
  if (device.is_cpu()) {
    return fmt::format("cpu, {} kernels, {} thread{}", info.instruction_set, hy::num_threads(),
                       hy::num_threads() == 1 ? "" : "s");
  }
  return fmt::format("{}, {}, {}, {}", to_string(device), info.name, info.instruction_set,
                     hy::allow_tf32() ? "TF32 allowed" : "float32");
}

hy::datasets::Splits load_data(const Flags& flags, Images images) {
  if (flags.data) return on_behalf_of("--data", [&] { return data_at(*flags.data, images); });
  return on_behalf_of("--dataset", [&] { return data_named(flags.dataset, images); });
}

std::string data_name(const Flags& flags) {
  return flags.data.value_or(flags.dataset == "sample" ? "sample of Fashion-MNIST" : flags.dataset);
}

void save_weights(const std::vector<hy::nn::NamedTensor>& state, const std::string& path) {
  if (state.empty()) throw std::runtime_error("the trainer gave job.move_to_device() no model with weights");
  hy::nn::save(state, path);
}

// Unread, so that the step is not made to wait.
auto keeping_first(std::vector<hy::Tensor>& losses) {
  constexpr std::size_t most = 1000;
  return [&losses](const hy::nn::StepResult& result) {
    if (losses.size() < most) losses.push_back(result.loss);
  };
}

void train_and_report(const Flags& flags, const Recipe& recipe, const TrainFunction& train) {
  hy::device_info();  // A bad HAYATE_MAX_ISA is no flag's fault.
  Report report{};
  const auto start_device = [&report](const auto& choose) {
    const auto start = std::chrono::steady_clock::now();
    const auto device = choose();
    report.device_start_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return device;
  };
  std::optional<hy::Device> device =
      on_behalf_of("--device", [&] { return start_device([&] { return usable_device(flags.device); }); });
  if (flags.save) on_behalf_of("--save", [&] { hy::StagedFile::check_writable(*flags.save); });
  if (flags.json) on_behalf_of("--json", [&] { hy::StagedFile::check_writable(*flags.json); });
  if (flags.threads) hy::set_num_threads(static_cast<int>(*flags.threads));
  hy::set_allow_tf32(flags.tf32);
  hy::manual_seed(flags.seed);

  const hy::datasets::Splits data = load_data(flags, recipe.images);
  std::cout << fmt::format("data: {}, {} training and {} test images\n", data_name(flags), data.train.size(),
                           data.test.size())
            << std::flush;

  Job job{
      .train = data.train,
      .test = data.test,
      .classes = data.train.classes().value(),
      .move_to_device = {},
      .lr = flags.lr,
      .fit_options = {.epochs = flags.epochs,
                      .steps = flags.steps,
                      .batch_size = flags.batch_size,
                      .validation = data.test,
                      .time_warm_up = true},
  };
  std::vector<hy::nn::NamedTensor> state;  // Handles to the model's slots, which outlive the model.
  job.move_to_device = [&](hy::nn::Module& model) {
    if (!device) device = start_device([&] { return choose_and_explain(work_of(model, job, recipe.weight_uses)); });
    std::cout << "device: " << describe(*device) << '\n' << std::flush;
    model.to(*device);
    if (flags.save) state = hy::nn::state_dict(model);
  };
  std::optional<hy::Profiler> profiler;
  if (flags.profile) profiler.emplace();
  if (flags.profile) job.fit_options.on_step_end = keeping_first(report.first_losses);
  const hy::nn::History history = train(job);

  report.device = device.value();
  report.history = history;
  if (profiler) {
    std::cout << *profiler;
    report.plans = profiler->plans();
  }
  std::cout << fmt::format("trained {} steps in {:.2f} s\ntest accuracy {:.2f}%\n", history.steps,
                           history.train_seconds, 100 * history.epochs.back().validation.value().accuracy)
            << std::flush;
  if (flags.save) on_behalf_of("--save", [&] { save_weights(state, *flags.save); });
  if (flags.json) on_behalf_of("--json", [&] { write_report(*flags.json, report); });
}

}  // namespace

std::int64_t Job::total_steps(const hy::datasets::Dataset& data) const {
  const std::int64_t steps_per_epoch = (data.size() - 1) / fit_options.batch_size + 1;
  return fit_options.steps.value_or(fit_options.epochs * steps_per_epoch);
}

int run(int argc, char** argv, const Recipe& recipe, const TrainFunction& train) {
  const auto fail = [&](int status, const std::string& message) {
    std::cerr << std::filesystem::path(argv[0]).filename().string() << ": " << message << '\n';
    return status;
  };
  try {
    if (const std::optional<Flags> flags = parse_flags(argc, argv, recipe)) train_and_report(*flags, recipe, train);
    return 0;
  } catch (const UsageError& error) {
    return fail(usage_status, fmt::format("{}\nRun with --help to see the flags.", error.what()));
  } catch (const std::bad_alloc&) {
    return fail(failure_status, "out of memory; try a smaller model or --batch-size");
  } catch (const std::exception& error) {
    return fail(failure_status, error.what());
  }
}

}  // namespace trainer
