#pragma once

#include <string>
#include <vector>

#include "features/v2/flow.hpp"
#include "ir/module.hpp"

namespace hlorank::v2 {

// A program for one device, with a value for each array that an instruction makes at each call site.
struct Lowered {
  Flow flow;
  std::vector<Site> sites;
  std::vector<std::string> warnings;
  bool is_compiled = false;   // Layouts, copies and kernels are then the file's.
  bool is_rewritten = false;  // It is what layout assignment reads, as a graph of TpuGraphs is.
};

// Whether the TPU compiler has been through it.
bool is_compiled_for_tpu(const Module& module);

Lowered lower(const Module& module, bool is_rewritten = false);

// Arguments and results are row-major unless the file states otherwise.
Lowered lower_for_cpu(const Module& module, bool is_compiled = false);

}  // namespace hlorank::v2
