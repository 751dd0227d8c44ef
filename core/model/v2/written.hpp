#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "features/v2/flow.hpp"
#include "model/breakdown.hpp"

// A forecast's values, in the terms of the program as it is written.
namespace hlorank::v2 {

// One device's part, in the type that it is stored in.
Shape shape_of(const Value& value, const Shape& written);

hlorank::Layout written_layout(const Value& value, const Layout& layout);

// Like copies at several call sites are one, with all their runs.
class CopyList {
 public:
  void add(const Copy& copy);
  std::vector<Copy> take() { return std::move(copies_); }

 private:
  std::map<std::tuple<int, int, int, hlorank::Layout, hlorank::Layout>, size_t> places_;
  std::vector<Copy> copies_;
};

}  // namespace hlorank::v2
