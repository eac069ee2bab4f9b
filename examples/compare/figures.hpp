// The page's charts, a function for each section. Each gives nothing where there is nothing to show.
#pragma once

#include <vector>

#include "markup.hpp"
#include "results.hpp"

namespace comparison {

using Machines = std::vector<Machine>;

Markup step_figures(const Machines& machines);
Markup whole_run_figures(const Machines& machines);
Markup peer_figures(const Machines& machines);
Markup sweep_figures(const Machines& machines);
Markup cpu_figures(const Machines& machines);
Markup loss_figures(const Machines& machines);
Markup kernel_figures(const Machines& machines);
Markup published_figures(const Machines& machines);

/// Those of peer_figures(), as one SVG file.
Markup peer_chart_file(const Machines& machines);

}  // namespace comparison
