#pragma once

#include <unordered_map>
#include <vector>

#include "model/v2/parts.hpp"

namespace hlorank::v2 {

// Times configs that set every product and reshape, as those of TpuGraphs do. Such a config differs from the next all
// over the program. But each of those operations, with what takes its layout from it, is a piece with few cases.
class Piecewise {
 public:
  // The workshop must outlive it.
  Piecewise(Workshop& workshop, const Sections& sections);

  // Adds each value's time to `node_costs`, if that is not null.
  double time_us(ConfigRef config, float* node_costs);

 private:
  struct Part {
    Piece piece;
    uint64_t likeness = 0;
    std::vector<Seat> seats;
  };

  Workshop& workshop_;
  std::vector<Part> parts_;      // Layouts flow only from earlier ones to later ones.
  std::vector<Layout> layouts_;  // By value, under the config at hand.
  std::unordered_map<uint64_t, PieceTimes> known_;
};

}  // namespace hlorank::v2
