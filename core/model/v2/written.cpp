#include "model/v2/written.hpp"

#include "features/v2/respacing.hpp"

namespace hlorank::v2 {

Shape shape_of(const Value& value, const Shape& written) {
  Shape shape{.type = written.type, .dims = Dims(value.full_rank, 1)};
  if (written.is_tuple() || written.element_bits() > value.bits) {
    shape.type =
        value.is_float && value.bits == 16 ? "bf16" : (value.is_float ? "f" : "s") + std::to_string(value.bits);
  }
  for (int axis = 0; axis < value.rank; ++axis) shape.dims[value.dimensions[axis]] = as_written(value).sizes[axis];
  return shape;
}

hlorank::Layout written_layout(const Value& value, const Layout& layout) {
  return value.full_rank > hlorank::Layout::kMaxRank ? hlorank::Layout()
                                                     : layout_of(dimensions_in_order(value, layout));
}

void CopyList::add(const Copy& copy) {
  const auto [place, is_new] =
      places_.try_emplace({copy.from, copy.to, copy.port, copy.from_layout, copy.to_layout}, copies_.size());
  if (is_new) return copies_.push_back(copy);
  copies_[place->second].executions += copy.executions;
}

}  // namespace hlorank::v2
