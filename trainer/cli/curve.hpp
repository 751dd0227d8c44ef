#pragma once

#include <span>
#include <string>

#include "trainer/checkpoint.hpp"

namespace hlorank::cli {

std::string curve_csv(std::span<const CurvePoint> curve);

// The training loss, and below it the validation tau if there is one.
std::string curve_svg(std::span<const CurvePoint> curve);

}  // namespace hlorank::cli
