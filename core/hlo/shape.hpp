#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hlorank {

using Dims = std::vector<int64_t>;

struct Shape {
  std::string type;     // "f32", "token", ... or "tuple".
  Dims dims;            // A dynamic dimension holds its bound.
  Dims minor_to_major;  // Empty when the text gives no layout.
  std::vector<Shape> elements;

  bool is_tuple() const { return type == "tuple"; }
  int rank() const { return static_cast<int>(dims.size()); }
  int64_t element_count() const;  // 0 for a tuple.
  int element_bits() const;       // 0 for a tuple or a token, 32 for an unknown type.
};

// Such as "f32[8,32]{1,0}".
std::string to_string(const Shape& shape);

}  // namespace hlorank
