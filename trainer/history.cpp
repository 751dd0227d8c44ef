#include "trainer/history.hpp"

namespace hlorank {
namespace {

size_t bytes_of(const HistoryTable::Entry& entry) {
  constexpr size_t kBookkeepingBytes = 176;  // A node in each of the two trees.
  return kBookkeepingBytes + entry.sums.values.size() * sizeof(double);
}

}  // namespace

const Sums* HistoryTable::find(Key key, uint64_t step) const {
  const auto found = entries_.find(key);
  return found == entries_.end() || step - found->second.step > max_age_ ? nullptr : &found->second.sums;
}

void HistoryTable::write(Key key, Entry entry) {
  erase(key);
  bytes_ += bytes_of(entry);
  by_age_.emplace(entry.step, key);
  entries_.emplace(key, std::move(entry));
  const uint64_t latest = by_age_.rbegin()->first;
  while (!by_age_.empty() && (bytes_ > max_bytes_ || latest - by_age_.begin()->first > max_age_)) {
    erase(by_age_.begin()->second);
  }
}

void HistoryTable::erase(Key key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  bytes_ -= bytes_of(found->second);
  by_age_.erase({found->second.step, key});
  entries_.erase(found);
}

}  // namespace hlorank
