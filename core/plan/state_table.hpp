#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace hlorank {

// From the hash of what a state hears to its number. The hashes have 64 bits, and are taken for the states themselves.
class StateTable {
 public:
  // Makes room for so many calls of `find_or_add`.
  void reserve(size_t more) {
    while (2 * (count_ + more) > slots_.size()) grow();
  }

  // `make` gives the state of a hash that is new.
  template <class Make>
  uint32_t find_or_add(uint64_t hash, const Make& make) {
    Slot& slot = slot_of(hash);
    if (slot.state_after == 0) [[unlikely]] {
      slot = {hash, make() + 1};
      ++count_;
    }
    return slot.state_after - 1;
  }

 private:
  struct [[gnu::packed, gnu::aligned(4)]] Slot {
    uint64_t hash = 0;
    uint32_t state_after = 0;  // 0 is vacant.
  };

  // By the highest bits, which all of a product's factors reach.
  Slot& slot_of(uint64_t hash) {
    Slot* const slots = slots_.data();
    auto place = static_cast<size_t>(hash >> shift_);
    while (slots[place].hash != hash && slots[place].state_after != 0) place = (place + 1) & (slots_.size() - 1);
    return slots[place];
  }

  void grow() {
    shift_ -= slots_.size() < 4096 ? 2 : 1;
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(size_t{1} << (64 - shift_)));
    for (const Slot& slot : old) {
      if (slot.state_after != 0) slot_of(slot.hash) = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t count_ = 0;
  int shift_ = 62;
};

}  // namespace hlorank
