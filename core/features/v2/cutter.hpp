#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/v2/lowering.hpp"

namespace hlorank::v2 {

// Some values of a program, as a program of their own. Each has a site, which is also its instruction.
struct Piece {
  Lowered lowered;
  std::vector<int> sources;  // By site: the value of the whole program.
  std::vector<int> inputs;   // The fixed values that stand for those outside it.
  int outputs = 0;           // So many of its last values are results that stand for the users outside it.

  int source_of(int index) const { return sources[lowered.flow[index].site]; }
};

// Equal for pieces that differ only in their place, as in repeated layers.
uint64_t likeness_of(const Piece& piece);

class Cutter {
 public:
  // It must outlive this.
  explicit Cutter(const Lowered& lowered);

  // Such a value costs nothing, and is repeated in each piece that reads it: an argument, a constant or a view.
  bool is_shared(int index) const { return is_shared_[index]; }
  int viewed_by(int index) const { return viewed_[index]; }  // What a shared view shows, or else the value itself.

  Piece cut(std::span<const int> members);  // In ascending order.

 private:
  bool is_used_outside(int index) const;
  int read(int index);
  int copy(int index);
  int add(Value value, std::span<const Edge> edges, int source);

  const Lowered& lowered_;
  const Flow& flow_;
  std::vector<bool> is_shared_;  // These four are by value.
  std::vector<int> viewed_;
  std::vector<bool> is_member_;
  std::vector<int> own_;  // Its index in the piece at hand, or -1.
  Piece piece_;
};

}  // namespace hlorank::v2
