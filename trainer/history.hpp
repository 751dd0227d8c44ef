#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "base/matrix.hpp"

namespace hlorank {

// The historical embedding table: what each segment of a graph added to each config's sums when it last ran.
class HistoryTable {
 public:
  struct Key {
    uint32_t batch = 0;  // Stands for a graph and some of its configs, which are the rows of the entry.
    uint32_t segment = 0;
    auto operator<=>(const Key&) const = default;
  };

  struct Entry {
    uint64_t step = 0;
    Sums sums;
  };

  HistoryTable(size_t max_bytes, uint64_t max_age) : max_bytes_(max_bytes), max_age_(max_age) {}

  // Null if it is unwritten or too old.
  const Sums* find(Key key, uint64_t step) const;

  // Forgets the oldest entries to make room, and those too old to be found again.
  void write(Key key, Entry entry);

  const std::map<Key, Entry>& entries() const { return entries_; }
  size_t bytes() const { return bytes_; }

 private:
  void erase(Key key);

  size_t max_bytes_;
  uint64_t max_age_;
  size_t bytes_ = 0;
  std::map<Key, Entry> entries_;
  std::set<std::pair<uint64_t, Key>> by_age_;
};

}  // namespace hlorank
