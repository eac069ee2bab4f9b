#include "trainer.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <hayate/hayate.hpp>
#include <iostream>
#include <new>
#include <stdexcept>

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

hy::Device usable_device(const std::string& name) {
  const hy::Device device = name == "auto" ? hy::Device{} : hy::Device{name};
  hy::device_info(device);
  return device;
}

hy::datasets::Splits load_data(const Flags& flags) {
  if (flags.data) return on_behalf_of("--data", [&] { return hy::datasets::mnist(*flags.data); });
  return on_behalf_of("--dataset", [&] { return hy::datasets::by_name(flags.dataset); });
}

std::string data_name(const Flags& flags) {
  return flags.data.value_or(flags.dataset == "sample" ? "sample of Fashion-MNIST" : flags.dataset);
}

void train_and_report(const Flags& flags, const TrainFunction& train) {
  hy::device_info();  // A bad HAYATE_MAX_ISA is no flag's fault.
  const hy::Device device = on_behalf_of("--device", [&] { return usable_device(flags.device); });
  if (flags.json) on_behalf_of("--json", [&] { check_writable(*flags.json); });
  if (flags.threads) hy::set_num_threads(static_cast<int>(*flags.threads));
  hy::manual_seed(flags.seed);

  const hy::datasets::Splits data = load_data(flags);
  std::cout << fmt::format("data: {}, {} training and {} test images\n", data_name(flags), data.train.size(),
                           data.test.size())
            << fmt::format("device: {}, {} kernels, {} thread{}\n", to_string(device),
                           hy::device_info(device).instruction_set, hy::num_threads(),
                           hy::num_threads() == 1 ? "" : "s")
            << std::flush;

  const hy::nn::History history = train({
      .train = data.train,
      .device = device,
      .lr = flags.lr,
      .fit_options =
          {.epochs = flags.epochs, .steps = flags.steps, .batch_size = flags.batch_size, .validation = data.test},
  });

  std::cout << fmt::format("trained {} steps in {:.2f} s\ntest accuracy {:.2f}%\n", history.steps,
                           history.train_seconds, 100 * history.epochs.back().validation.value().accuracy)
            << std::flush;
  if (flags.json) on_behalf_of("--json", [&] { write_report(*flags.json, device, history); });
}

}  // namespace

int run(int argc, char** argv, const Recipe& recipe, const TrainFunction& train) {
  const auto fail = [&](int status, const std::string& message) {
    std::cerr << std::filesystem::path(argv[0]).filename().string() << ": " << message << '\n';
    return status;
  };
  try {
    if (const std::optional<Flags> flags = parse_flags(argc, argv, recipe)) train_and_report(*flags, train);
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
