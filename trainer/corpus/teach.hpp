#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "trainer/corpus/cases.hpp"

namespace hlorank::v2 {

struct TeachOptions {
  double passes = 1;  // Times the usual number.
  int width = 32;
  int rounds = 2;   // Of the layout network. The fusion network has one fewer.
  int members = 3;  // Of each network.
  size_t segment_nodes = 1024;
  std::set<std::string> without;  // Stages where the rule stays. For kernels, the rule's constants are fitted.
  uint64_t seed = 1;
  size_t threads = 0;
  std::function<void(const std::string& line)> note;
};

using Paths = std::vector<std::filesystem::path>;

std::vector<Study> read_studies(const Paths& paths, const Nets& nets, size_t threads);

// Trains the networks in turn. Those that `nets` has are fine-tuned. `valid` only gives the model its error.
void teach(Nets& nets, const Paths& train, const Paths& valid, const TeachOptions& options);

}  // namespace hlorank::v2
