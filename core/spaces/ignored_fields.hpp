#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hlorank {

// What a reader passed over, as one warning for each name however often it comes.
class IgnoredFields {
 public:
  // `why` completes "is ignored: ". Only the first place of each name and reason is kept.
  void add(std::string_view name, const std::string& place, std::string_view why);
  std::vector<std::string> warnings() const;
  size_t count() const { return count_; }

 private:
  struct Field {
    std::string name;
    std::string first_place;
    std::string why;
    size_t count = 1;
  };

  std::vector<Field> fields_;
  size_t unlisted_ = 0;
  size_t count_ = 0;
};

}  // namespace hlorank
