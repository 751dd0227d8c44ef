#include "tune/repeats.hpp"

#include <algorithm>
#include <map>

namespace hlorank {
namespace {

constexpr size_t kMostClassesRepeated = 6;

}  // namespace

std::vector<Edit> repeated_in_like_columns(std::span<const Trial* const> trials, const Spaces& spaces,
                                           const Guide& guide) {
  std::map<uint64_t, size_t> places;  // By class.
  std::vector<Choice> choices;
  for (const Trial* trial : trials) {
    const auto& [column, choice] = *trial->edit.begin();
    if (!trial->helps || trial->edit.size() != 1 || choices.size() == kMostClassesRepeated) continue;
    if (guide.promise(spaces.pins(column, choice).front()) <= 0) continue;
    if (places.emplace(guide.class_of(column), choices.size()).second) choices.push_back(choice);
  }
  std::vector<Edit> edits(choices.size());
  for (uint32_t column = 0; column < spaces.columns() && !choices.empty(); ++column) {
    const auto found = places.find(guide.class_of(column));
    if (found == places.end()) continue;
    const std::vector<Choice> allowed = spaces.of(column).single_choices(column);
    const auto same = std::ranges::find(allowed, choices[found->second]);
    if (same != allowed.end()) edits[found->second][column] = *same;
  }
  return edits;
}

}  // namespace hlorank
