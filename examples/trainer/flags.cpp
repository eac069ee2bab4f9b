#include "flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "data.hpp"

namespace trainer {
namespace {

// A value beyond these is a slip, and is refused before it can exhaust memory or time.
constexpr std::int64_t most_epochs = 1'000'000;
constexpr std::int64_t most_steps = 1'000'000'000;
constexpr std::int64_t largest_batch = 1'000'000;
constexpr std::int64_t largest_layer = 100'000;
constexpr std::int64_t most_threads = 1024;
constexpr std::int64_t largest_seed = 1'000'000'000'000'000'000;
constexpr int largest_lr = 1000;

// Drops leading zeros too, since CLI11 would read 010 as octal.
CLI::Validator between(std::int64_t least, std::int64_t most) {
  const auto normalise = [=](std::string& text) -> std::string {
    std::int64_t value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc{} || stop != end || value < least || value > most) {
      return "Value " + text + " is not a whole number from " + std::to_string(least) + " to " + std::to_string(most);
    }
    text = std::to_string(value);
    return {};
  };
  return {normalise, ""};
}

// CLI11 would take the next flag for a path that was left out.
std::string check_path(const std::string& text) {
  return text.starts_with("--") ? "Expected a path, got the flag " + text : "";
}

// CLI::Range would let NaN and 0 through.
std::string check_lr(const std::string& text) {
  const double lr = std::strtod(text.c_str(), nullptr);
  if (lr > 0 && lr <= largest_lr) return {};
  return "Value " + text + " is not above 0 and at most " + std::to_string(largest_lr);
}

// Checked by name, so that a data set that does not fit is refused before it is downloaded.
CLI::Validator fits(Images images) {
  const std::vector<std::string> names = fitting_names(images);
  const auto check = [=](const std::string& name) -> std::string {
    if (std::ranges::count(names, name) != 0) return {};
    return fmt::format("This trainer takes {}: expected one of {}, got {}", describe(images), fmt::join(names, ", "),
                       name);
  };
  return {check, fmt::format("{{{}}}", fmt::join(names, ","))};
}

}  // namespace

std::optional<Flags> parse_flags(int argc, char** argv, const Recipe& recipe) {
  Flags flags{.dataset = recipe.dataset,
              .epochs = recipe.epochs,
              .steps = recipe.steps,
              .batch_size = recipe.batch_size,
              .lr = recipe.lr};

  CLI::App app{recipe.summary, std::filesystem::path(argv[0]).filename().string()};
  app.option_defaults()->always_capture_default()->take_last();
  CLI::Option* const data =
      app.add_option("--data", flags.data, "Files that you already have")->type_name("PATH")->check(check_path);
  app.add_option("--dataset", flags.dataset, "A data set by name, downloaded if need be; sample is built in")
      ->check(fits(recipe.images))
      ->excludes(data);
  app.add_option("--device", flags.device, "cpu, cuda, cuda:N, or auto for the one that should finish first");
  app.add_flag("--tf32", flags.tf32, "Let a GPU round the operands of large products to TF32")->default_str("");
  CLI::Option* const epochs =
      app.add_option("--epochs", flags.epochs, "Passes over the training set")->transform(between(1, most_epochs));
  CLI::Option* const steps = app.add_option("--steps", flags.steps, "Steps to train for; overrides --epochs")
                                 ->transform(between(1, most_steps));
  if (recipe.steps) {
    epochs->default_str("");
    steps->default_str(std::to_string(*recipe.steps));
  }
  app.add_option("--batch-size", flags.batch_size, "Samples per step")->transform(between(1, largest_batch));
  app.add_option("--lr", flags.lr, "Learning rate")->check(check_lr);
  app.add_option("--seed", flags.seed, "Of the weights, the order and dropout")->transform(between(0, largest_seed));
  app.add_option("--threads", flags.threads, "By default, the usable cores")->transform(between(1, most_threads));
  app.add_option("--save", flags.save, "Write the final weights there, as safetensors")
      ->type_name("FILE")
      ->check(check_path);
  app.add_option("--json", flags.json, "Write the results there")->type_name("FILE")->check(check_path);
  app.add_flag("--profile", flags.profile, "Print the time of each kernel; slows training")->default_str("");
  for (const auto& [name, value, help] : recipe.sizes) {
    app.add_option(name, *value, help)->transform(between(1, largest_layer));
  }
  for (const auto& [name, value, help] : recipe.switches) app.add_flag(name, *value, help)->default_str("");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (epochs->count() > 0 && steps->count() == 0) flags.steps.reset();
  return flags;
}

}  // namespace trainer
