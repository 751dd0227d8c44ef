#include "spaces/space.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "spaces/kind.hpp"

namespace hlorank {
namespace {

class FixedSpace final : public Space {
  bool can_change(uint32_t /*column*/) const override { return false; }
  Choice random_choice(uint32_t /*column*/, double /*density*/, Random& /*random*/) const override { return {}; }
};

}  // namespace

Config edited(Config config, const Edit& edit) {
  for (const auto& [column, choice] : edit) config[column] = choice;
  return config;
}

Spaces::Spaces(const SpaceSetting& setting, Sections sections, std::span<const Kind* const> vary)
    : sections_(std::move(sections)) {
  for (const Section& section : sections_) {
    const bool varies = vary.empty() || std::ranges::find(vary, section.kind) != vary.end();
    std::unique_ptr<Space> space = varies ? section.kind->space(setting, section) : nullptr;
    spaces_.push_back(space ? std::move(space) : std::make_unique<FixedSpace>());
    of_column_.resize(section.end(), spaces_.back().get());
  }
}

bool Spaces::can_change() const {
  for (uint32_t column = 0; column < columns(); ++column) {
    if (of(column).can_change(column)) return true;
  }
  return false;
}

std::vector<std::string> Spaces::warnings() const {
  std::vector<std::string> warnings;
  for (const auto& space : spaces_) {
    if (std::string warning = space->warning(); !warning.empty()) warnings.push_back(std::move(warning));
  }
  return warnings;
}

std::vector<Pin> Spaces::pins(uint32_t column, ChoiceView choice) const {
  return choice.empty() ? std::vector<Pin>{} : of(column).pins(column, choice);
}

Edit Spaces::draw_edit(const Config& config, uint32_t column, Random& random) const {
  Edit edit = of(column).draw_edit(config, column, random);
  for (auto& entry : edit) {
    if (is_blank(entry.second)) entry.second.clear();
  }
  std::erase_if(edit, [&](const auto& entry) { return entry.second == config[entry.first]; });
  return edit;
}

ConfigSet Spaces::random_configs(size_t count, double density, uint64_t seed) const {
  Random random(seed);
  ConfigSet configs(sections_);
  Config config(columns());
  std::set<uint64_t> seen;
  for (size_t attempt = 0; configs.size() < count && attempt < 20 * count + 100; ++attempt) {
    if (seen.insert(hash_of(config)).second) configs.add(config);
    for (uint32_t column = 0; column < config.size(); ++column) {
      config[column] = of(column).random_choice(column, density, random);
      if (is_blank(config[column])) config[column].clear();
    }
  }
  return configs;
}

}  // namespace hlorank
