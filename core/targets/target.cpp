#include "targets/target.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "targets/chips.hpp"

namespace hlorank {
namespace {

constexpr std::array kTpuModels = {ShippedModel{"layout", "tpu-compiler", "tpu-layout"},
                                   ShippedModel{"tile", "tpu-tile"}};
constexpr std::array kCpuModels = {ShippedModel{"layout", "cpu-compiler", "cpu-layout"}};

}  // namespace

bool Target::names_its_chip() const { return chip != nullptr && chip->name == name; }

std::span<const Target> targets() {
  static const std::vector<Target> all = [] {
    std::vector<Target> list{{"tpu", "TPU", &kTpuBackend, &chip_named("tpu-v3"), kTpuModels},
                             {"cpu", "CPU", &kCpuBackend, nullptr, kCpuModels}};
    for (const Chip& chip : kChips) {
      if (chip.models.empty()) continue;
      list.push_back({chip.name, chip.name.substr(chip.name.find('-') + 1), &kTpuBackend, &chip, chip.models});
    }
    return list;
  }();
  return all;
}

const Target* find_target(std::string_view name) {
  const std::span<const Target> all = targets();
  const auto found = std::ranges::find(all, name, &Target::name);
  return found == all.end() ? nullptr : &*found;
}

const Target& target_named(std::string_view name) {
  if (const Target* target = find_target(name)) return *target;
  throw Error(ErrorCode::kUsage, "There is no target \"" + excerpt(name) + "\". Use " + target_choices() + ".");
}

std::string target_choices() {
  std::set<std::string_view> names;
  for (const Target& target : targets()) names.insert(target.name);
  std::string text;
  for (const std::string_view name : names) {
    text.append(text.empty() ? "" : name == *names.rbegin() ? " or " : ", ").append("\"").append(name).append("\"");
  }
  return text;
}

}  // namespace hlorank
