#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/module.hpp"

// What kind of dump a module is.
namespace hlorank {

// From the least like what the models were trained on to the most.
enum class Stage : uint8_t { kOptimized, kBetweenPasses, kUnoptimized, kBeforeLayoutAssignment };

Stage stage_of(const Module& module, std::string_view file_name);

// Multiply-adds plus elements written, over all calls and known trips.
double work_of(const Module& module);

// Why a ranking of this module deserves less trust: its stage, its hardware, global shapes, unknown constructs.
std::vector<std::string> warnings_about(const Module& module, std::string_view file_name);

}  // namespace hlorank
