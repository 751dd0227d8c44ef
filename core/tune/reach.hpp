#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/model.hpp"

namespace hlorank {

// The nodes whose cost an edit can change. A search draws its costliest columns again and again, and a hub reaches much
// of the graph, so each column's are kept.
class Reach {
 public:
  Reach(const Problem& problem, size_t columns) : problem_(problem), of_column_(columns) {}

  std::span<const uint32_t> of(uint32_t column);  // Ascending. It lasts until the next call.
  std::vector<uint32_t> of(const Edit& edit);

 private:
  const Problem& problem_;
  std::vector<std::vector<uint32_t>> of_column_;
  size_t kept_ = 0;
};

}  // namespace hlorank
