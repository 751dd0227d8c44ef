#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/network.hpp"

namespace hlorank {

struct Card {
  std::string name;
  std::string caveat;      // One line on what the model's evidence is and is not; it goes with every ranking.
  bool simulated = false;  // Whether simulated runtimes went into training.
  std::map<std::string, std::string> details;  // Such as "data", "hardware" and "scores".
};

struct Model {
  Network network;
  Card card;
};

std::string write_model(const Model& model);

// Throws an invalid-model error for anything but a whole, undamaged model file.
Model read_model(std::string_view bytes);

std::string_view target_name(Target target);
std::string_view problem_name(Problem problem);

}  // namespace hlorank
