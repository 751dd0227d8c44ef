#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace hlorank {

// For each place in a stable order, the index that belongs there.
std::vector<uint32_t> stable_order(size_t count, const void* keys, bool (*before)(const void*, uint32_t, uint32_t));

// As std::ranges::stable_sort, which adds kilobytes to the download at each use. This also takes each key once, and
// needs no second copy of the items.
template <class Item, class Order = std::ranges::less, class KeyOf>
void sort_stably(std::vector<Item>& items, Order /*order*/, const KeyOf& key_of) {
  using Key = std::decay_t<std::invoke_result_t<const KeyOf&, const Item&>>;
  std::vector<Key> keys(items.size());
  for (size_t index = 0; index < items.size(); ++index) keys[index] = std::invoke(key_of, std::as_const(items[index]));
  std::vector<uint32_t> order = stable_order(keys.size(), keys.data(), [](const void* all, uint32_t a, uint32_t b) {
    return Order()(static_cast<const Key*>(all)[a], static_cast<const Key*>(all)[b]);
  });
  for (uint32_t start = 0; start < order.size(); ++start) {
    uint32_t place = start;
    for (; order[place] != start; place = std::exchange(order[place], place))
      std::swap(items[place], items[order[place]]);
    order[place] = place;
  }
}

}  // namespace hlorank
