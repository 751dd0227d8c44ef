#include "tune/reach.hpp"

#include <algorithm>
#include <utility>

namespace hlorank {
namespace {

constexpr size_t kMostKeptNodes = size_t{8} << 20;

}  // namespace

std::span<const uint32_t> Reach::of(uint32_t column) {
  if (of_column_[column].empty()) {
    if (kept_ > kMostKeptNodes) {
      of_column_ = std::vector<std::vector<uint32_t>>(of_column_.size());
      kept_ = 0;
    }
    of_column_[column] = problem_.nodes_affected_by({&column, 1});
    kept_ += of_column_[column].size();
  }
  return of_column_[column];
}

std::vector<uint32_t> Reach::of(const Edit& edit) {
  std::vector<uint32_t> nodes;
  for (const auto& entry : edit) {
    const std::span<const uint32_t> more = of(entry.first);
    std::vector<uint32_t> both(nodes.size() + more.size());
    both.erase(std::ranges::set_union(nodes, more, both.begin()).out, both.end());
    nodes = std::move(both);
  }
  return nodes;
}

}  // namespace hlorank
