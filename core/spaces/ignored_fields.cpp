#include "spaces/ignored_fields.hpp"

#include <algorithm>

#include "ir/attributes.hpp"

namespace hlorank {

void IgnoredFields::add(std::string_view name, const std::string& place, std::string_view why) {
  constexpr size_t kMostListed = 32;
  ++count_;
  const auto found =
      std::ranges::find_if(fields_, [&](const Field& field) { return field.name == name && field.why == why; });
  if (found != fields_.end()) {
    ++found->count;
  } else if (fields_.size() < kMostListed) {
    fields_.push_back({.name = std::string(name), .first_place = place, .why = std::string(why)});
  } else {
    ++unlisted_;
  }
}

std::vector<std::string> IgnoredFields::warnings() const {
  std::vector<std::string> warnings;
  for (const auto& [name, place, why, count] : fields_) {
    std::string warning = '"' + excerpt(name) + "\" in " + place;
    if (count > 1) warning += " (and " + std::to_string(count - 1) + " more like it)";
    warnings.push_back(warning.append(" is ignored: ").append(why).append("."));
  }
  if (unlisted_ > 0) warnings.push_back(std::to_string(unlisted_) + " more fields of other names are ignored.");
  return warnings;
}

}  // namespace hlorank
