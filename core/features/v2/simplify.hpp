#pragma once

#include <optional>
#include <vector>

#include "features/v2/lowering.hpp"

namespace hlorank::v2 {

// What a config asks of a program. Where that is rewritten already, a pin is a setting of layout assignment instead:
// that of a result is the operation's own layout, and that of a product's operand is a wish.
struct Choices {
  struct Pin {
    int instruction = 0;
    int operand = -1;  // -1 for the result.
    Dims minor_to_major;
  };
  struct Argument {
    int number = 0;
    std::optional<Dims> minor_to_major;  // None leaves it to the compiler.
  };
  std::vector<Pin> pins;
  std::vector<Argument> arguments;
};

// A value as a transpose, a broadcast or a conversion shows it.
struct View {
  int value = -1;  // -1 if all elements are one constant.
  Axes to;         // For each axis of the value, that of the view.
  uint8_t bits = 0;
  uint64_t constant = 0;

  View then(const Edge& edge) const { return {value, to.then(edge.to), std::min(bits, edge.bits), constant}; }
};

struct Simplified {
  Flow flow;
  std::vector<View> views;  // Of each value of the lowered program, before its pin. A split product's has no map.
};

// What the compiler does by rule before it assigns layouts: transposes, broadcasts and conversions become part of the
// edges, reshapes merge or move into products, and what is equal or unused goes. A pin stops each of these.
Simplified simplify(const Lowered& lowered, const Choices& choices = {});

}  // namespace hlorank::v2
