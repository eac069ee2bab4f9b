// Running the programs of examples/ as a user does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "process.hpp"
#include "support/errors.hpp"

namespace hayate::test {

using Arguments = std::vector<std::string>;

std::string path_of(const std::string& program);

Outcome run_on_sample(const std::string& trainer, Arguments arguments, std::optional<int> terminal_columns = {});

/// Runs `command` with more `variables` in its environment, each as NAME=VALUE.
Outcome run_with(Arguments variables, const Arguments& command);

/// The command for one step of a very small mnist_mlp, with `more` flags.
Arguments one_step(const Arguments& more = {});

void check_refused(const Outcome& outcome, int status, const Mentions& mentions);

/// With this in its environment, a program lists on stderr each library that it loads.
inline const std::string trace_libraries = "LD_DEBUG=files";
void check_trained_on_cpu_alone(const Outcome& traced);

}  // namespace hayate::test
