#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

// For readers whose format promises less than a Module does: operands in any order, and names of any spelling.
namespace hlorank {

// The nodes in the order given, except that each comes after all that it needs. Throws if needs form a cycle.
std::vector<int> needs_first(std::span<const std::vector<int>> needs, std::span<const int> order);

// The name with every character that HLO text forbids replaced.
std::string legal_name(std::string_view name);

class UniqueNames {
 public:
  std::string take(std::string_view wanted);

 private:
  std::unordered_set<std::string> taken_;
  int counter_ = 0;
};

}  // namespace hlorank
