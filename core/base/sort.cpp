#include "base/sort.hpp"

#include <algorithm>
#include <numeric>

namespace hlorank {

std::vector<uint32_t> stable_order(size_t count, const void* keys, bool (*before)(const void*, uint32_t, uint32_t)) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) { return before(keys, a, b); });
  return order;
}

}  // namespace hlorank
