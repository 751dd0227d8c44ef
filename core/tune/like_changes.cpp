#include "tune/like_changes.hpp"

#include <map>
#include <tuple>
#include <utility>

namespace hlorank {

std::vector<std::vector<Alteration>> like_changes(const Program& program, ConfigRef config,
                                                  const std::function<uint64_t(size_t column)>& class_of) {
  std::vector<std::vector<Alteration>> groups;
  std::map<std::tuple<size_t, uint64_t, int, uint64_t, std::string_view>, size_t> places;
  for (Alteration& change : changes_in(program, config)) {
    const Slot slot = change.slot;
    const auto [place, is_new] =
        places.try_emplace({section_with(config.set->sections(), slot.column).first, class_of(slot.column), slot.part,
                            hash_of(slot.in(config.choice(slot.column))), change.obstacle},
                           groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(std::move(change));
  }
  return groups;
}

}  // namespace hlorank
