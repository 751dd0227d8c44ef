#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "model/v2/parts.hpp"
#include "model/v2/surroundings.hpp"

namespace hlorank::v2 {

// Times the configs of a large program by what they change. Each group of nearby choices is forecast in a window round
// it, whose edges keep the default's layouts. The windows of repeated layers are alike, and are forecast once.
class Windows {
 public:
  // A value that a column applies to.
  struct Change {
    int value = 0;
    size_t column = 0;
  };

  // Both must outlive it.
  Windows(Workshop& workshop, const Simplified& by_default);

  // The time that the changes add, also to each of `node_costs` if that is not null. None if they are so dense that a
  // forecast of the whole is less work.
  std::optional<double> added_us(std::span<const Change> changes, ConfigRef config, float* node_costs);

 private:
  struct Window {
    uint64_t likeness = 0;
    std::vector<int> sources;
    std::vector<Seat> seats;
  };

  struct Surroundings {
    const Flow& flow;
    Extent extent;
    std::unordered_map<int, std::vector<int>> known;

    const std::vector<int>& of(int value);  // It holds until the next call.
  };

  std::vector<std::vector<Change>> groups_of(std::span<const Change> changes);
  Piece piece_round(std::span<const Change> group);
  void keep_default_layout(Value& value, int source) const;
  double added_by(std::span<const Change> group, ConfigRef config, float* node_costs);

  Workshop& workshop_;
  const Simplified& by_default_;
  Cutter cutter_;
  Surroundings cores_;
  Surroundings surroundings_;
  std::unordered_map<uint64_t, Window> windows_;    // By a group's hash.
  std::unordered_map<uint64_t, PieceTimes> known_;  // By likeness and choices.
};

}  // namespace hlorank::v2
