#include <algorithm>

#include "features/v2/padding.hpp"
#include "model/v2/problem.hpp"

namespace hlorank::v2 {
namespace {

// Each pin that is tried on a large program takes a forecast of its own, so only the largest tensors have all tried.
constexpr size_t kColumnsSweptInWindows = 96;

class SizeGuide : public Guide {
 public:
  SizeGuide(const Program& program, const std::vector<Column>& columns, std::vector<double> runs, size_t most_promising)
      : program_(program), columns_(columns), runs_(std::move(runs)), is_promising_(runs_.size()) {
    std::vector<std::pair<double, int>> by_size;
    for (int column = 0; column < std::ssize(runs_); ++column) {
      double bytes = 0;
      for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) bytes = std::max(bytes, bytes_of({column, tensor}));
      by_size.emplace_back(-bytes, column);
      largest_ = std::max(largest_, bytes);
    }
    std::ranges::sort(by_size);
    by_size.resize(std::min(by_size.size(), most_promising));
    for (const auto& [bytes, column] : by_size) is_promising_[column] = true;
  }

  uint64_t class_of(size_t column) const override {
    if (columns_[column].instruction < 0) return column;
    auto hash = static_cast<uint64_t>(program_.module.instructions[columns_[column].instruction].opcode);
    for (const Shape* shape : columns_[column].tensors) {
      hash = hash_with(hash, shape == nullptr ? 0 : fnv1a(to_string(*shape)));
    }
    return hash;
  }

  double stake(const Pin& pin) const override { return bytes_of(pin.slot); }
  double largest_stake() const override { return largest_; }

  double promise(const Pin& pin) const override {
    if (!is_promising_[pin.slot.column]) return 0;
    const Shape* shape = columns_[pin.slot.column].tensors[std::max(pin.slot.part, 0)];
    const hlorank::Layout layout = hlorank::Layout::from_bits(pin.value);
    if (shape == nullptr || layout.size() < 2) return bytes_of(pin.slot);
    const double fill = fill_of(static_cast<double>(shape->dims[layout[0]]), kLanes) *
                        fill_of(static_cast<double>(shape->dims[layout[1]]), kSublanes);
    return bytes_of(pin.slot) * fill * fill;
  }

 private:
  double bytes_of(Slot slot) const {
    const Shape* shape = columns_[slot.column].tensors[std::max(slot.part, 0)];
    return shape == nullptr
               ? 0
               : static_cast<double>(shape->element_count()) * shape->element_bits() / 8 * runs_[slot.column];
  }

  const Program& program_;
  const std::vector<Column>& columns_;
  std::vector<double> runs_;  // By column.
  std::vector<bool> is_promising_;
  double largest_ = 1;
};

}  // namespace

std::unique_ptr<Guide> CompilerProblem::guide() const {
  std::vector<double> runs;
  runs.reserve(columns_.size());
  for (const Column& column : columns_) {
    double& sum = runs.emplace_back();
    if (column.instruction < 0) continue;
    for (const int index : values_of_[column.instruction]) sum += lowered_.flow[index].runs;
  }
  return std::make_unique<SizeGuide>(program_, columns_, std::move(runs),
                                     windows_ ? kColumnsSweptInWindows : columns_.size());
}

}  // namespace hlorank::v2
