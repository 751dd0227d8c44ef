#include "compiled/peak.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/sort.hpp"

namespace hlorank {
namespace {

constexpr int kMostTries = 64;  // For one temporary. It keeps the work linear.

// An output's buffer, before it is written.
struct Spare {
  double bytes = 0;
  std::map<int, int> taken;  // From first steps to last ones.

  bool take(const Lifetime& buffer) {
    const auto next = taken.upper_bound(buffer.last);
    if (next == taken.end() || (next != taken.begin() && std::prev(next)->second >= buffer.first)) return false;
    taken.emplace_hint(next, buffer.first, buffer.last);
    return true;
  }
};

// As XLA does it: from the largest down, each goes alone into the smallest output that has the room and the time.
std::vector<const Lifetime*> without_a_spare(std::span<const Lifetime> buffers) {
  std::vector<Spare> spares;
  std::vector<const Lifetime*> temporaries;
  for (const Lifetime& buffer : buffers) {
    if (buffer.kind == BufferKind::kOutput) spares.push_back({buffer.bytes, {{buffer.first, buffer.first}}});
    if (buffer.kind == BufferKind::kTemporary) temporaries.push_back(&buffer);
  }
  sort_stably(spares, {}, &Spare::bytes);
  sort_stably(temporaries, std::greater(), &Lifetime::bytes);
  std::vector<const Lifetime*> left;
  for (const Lifetime* buffer : temporaries) {
    const auto first = std::ranges::lower_bound(spares, buffer->bytes, {}, &Spare::bytes);
    const auto last = first + std::min<ptrdiff_t>(kMostTries, spares.end() - first);
    if (std::none_of(first, last, [&](Spare& spare) { return spare.take(*buffer); })) left.push_back(buffer);
  }
  return left;
}

std::vector<MemoryUse::Level> curve_of(std::span<const Lifetime> buffers, std::span<const double> alive,
                                       double lasting) {
  constexpr size_t kMostLevels = 256;
  std::vector<const Lifetime*> written;
  for (const Lifetime& buffer : buffers) {
    if (buffer.kind != BufferKind::kArgument && buffer.kind != BufferKind::kConstant) written.push_back(&buffer);
  }
  sort_stably(written, {}, &Lifetime::first);
  const size_t stretch = (written.size() + kMostLevels - 1) / kMostLevels;
  std::vector<MemoryUse::Level> curve;
  for (size_t place = 0; place < written.size(); ++place) {
    const MemoryUse::Level level = {lasting + alive[written[place]->first], written[place]->owner};
    if (place % stretch == 0) curve.push_back(level);
    if (level.bytes > curve.back().bytes) curve.back() = level;
  }
  return curve;
}

}  // namespace

MemoryUse memory_use_of(std::span<const Lifetime> buffers) {
  MemoryUse use;
  double constants = 0;
  for (const Lifetime& buffer : buffers) {
    use.peak_step = std::max({use.peak_step, buffer.first, buffer.last});
    if (buffer.kind == BufferKind::kArgument) use.arguments += buffer.bytes;
    if (buffer.kind == BufferKind::kConstant) constants += buffer.bytes;
    if (buffer.kind == BufferKind::kOverwrite) use.overwritten += buffer.bytes;
    if (buffer.kind == BufferKind::kOverwrite || buffer.kind == BufferKind::kOutput) use.outputs += buffer.bytes;
  }
  std::vector<double> change(use.peak_step + 2);
  for (const Lifetime* buffer : without_a_spare(buffers)) {
    change[buffer->first] += buffer->bytes;
    change[buffer->last + 1] -= buffer->bytes;
  }
  std::vector<double>& alive = change;
  std::partial_sum(change.begin(), change.end(), alive.begin());
  const auto most = std::ranges::max_element(alive);
  use.temporaries = *most;
  if (*most > 0) use.peak_step = static_cast<int>(most - alive.begin());
  const double lasting = use.arguments + use.outputs - use.overwritten + constants;
  use.peak = lasting + use.temporaries;
  use.curve = curve_of(buffers, alive, lasting);
  return use;
}

bool is_alive(const Lifetime& buffer, int step) {
  if (buffer.kind == BufferKind::kTemporary) return buffer.first <= step && step <= buffer.last;
  return buffer.kind != BufferKind::kOverwrite;
}

}  // namespace hlorank
