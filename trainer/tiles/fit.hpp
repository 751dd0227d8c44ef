#pragma once

#include <span>

#include "features/tiles/cut_time.hpp"
#include "trainer/tiles/windows.hpp"

namespace hlorank::tiles {

// The weights under which the compiler's choices are likeliest, and their times nearest to its estimates.
TimeModel fit_times(std::span<const ChosenTile> chosen);

}  // namespace hlorank::tiles
