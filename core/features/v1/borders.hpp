#pragma once

#include <map>
#include <set>

#include "configs/layout.hpp"
#include "ir/module.hpp"

namespace hlorank::v1 {

// Where XLA:CPU takes a layout as given: the header's for arguments and results, and row-major for what a loop carries.
// Feature version 3 reads them; for version 1 all is empty.
struct Borders {
  std::map<int, Layout> arguments;  // By instruction, those that are not row-major.
  Shape result;                     // An array in it has a layout only if that is stated and not row-major.
  std::set<int> carriers;           // The tuples that enter a loop, or its next trip.
  std::set<int> carried;            // The elements that a loop's body or its user takes out.
};

Borders borders_of(const Module& module);

}  // namespace hlorank::v1
