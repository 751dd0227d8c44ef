#include <algorithm>
#include <map>

#include "base/sort.hpp"
#include "features/v2/padding.hpp"
#include "model/v2/forecast_problem.hpp"

namespace hlorank::v2 {
namespace {

// Each pin that is tried on a large program takes a forecast of its own. So a sweep has a few columns stand for each of
// the classes with the most bytes.
constexpr size_t kColumnsSweptInWindows = 96;
constexpr size_t kSweptOfAClass = 2;
constexpr size_t kLayerSteps = 31;
constexpr size_t kLayerStride = 12;

class SizeGuide : public Guide {
 public:
  SizeGuide(const Program& program, const std::vector<Column>& columns, std::vector<double> runs, bool is_large,
            bool pads)
      : program_(program),
        columns_(columns),
        runs_(std::move(runs)),
        weights_(runs_.size(), is_large ? 0 : 1),
        pads_(pads) {
    for (int column = 0; column < std::ssize(runs_); ++column) largest_ = std::max(largest_, most_bytes_of(column));
    if (is_large) choose_stand_ins();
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
    const double bytes = bytes_of(pin.slot) * weights_[pin.slot.column];
    const Shape* shape = columns_[pin.slot.column].tensors[std::max(pin.slot.part, 0)];
    const hlorank::Layout layout = hlorank::Layout::from_bits(pin.value);
    if (!pads_ || shape == nullptr || layout.size() < 2) return bytes;
    const double fill = fill_of(static_cast<double>(shape->dims[layout[0]]), kLanes) *
                        fill_of(static_cast<double>(shape->dims[layout[1]]), kSublanes);
    return bytes * fill * fill;
  }

 private:
  void choose_stand_ins() {
    struct Class {
      double bytes = 0;
      std::vector<int> columns;
    };
    std::map<uint64_t, Class> by_hash;
    for (int column = 0; column < std::ssize(runs_); ++column) {
      if (most_bytes_of(column) <= 0) continue;
      Class& own = by_hash[SizeGuide::class_of(column)];
      own.bytes += most_bytes_of(column);
      own.columns.push_back(column);
    }
    std::vector<const Class*> classes;
    classes.reserve(by_hash.size());
    for (const auto& [hash, own] : by_hash) classes.push_back(&own);
    sort_stably(classes, std::greater(), &Class::bytes);
    for (size_t place = 0; place < std::min(classes.size(), kColumnsSweptInWindows / kSweptOfAClass); ++place) {
      const std::vector<int>& members = classes[place]->columns;
      // Each class starts in another layer, so that they can be tried side by side.
      const size_t first = place * kLayerStride % kLayerSteps * members.size() / kLayerSteps;
      for (size_t step = 0; step < kSweptOfAClass; ++step) {
        weights_[members[(first + step) % members.size()]] = static_cast<double>(members.size());
      }
    }
  }

  double most_bytes_of(int column) const {
    double bytes = 0;
    for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) bytes = std::max(bytes, bytes_of({column, tensor}));
    return bytes;
  }

  double bytes_of(Slot slot) const {
    const Shape* shape = columns_[slot.column].tensors[std::max(slot.part, 0)];
    return shape == nullptr
               ? 0
               : static_cast<double>(shape->element_count()) * shape->element_bits() / 8 * runs_[slot.column];
  }

  const Program& program_;
  const std::vector<Column>& columns_;
  std::vector<double> runs_;     // By column.
  std::vector<double> weights_;  // By column: how many it stands for in a sweep.
  bool pads_;
  double largest_ = 1;
};

}  // namespace

std::unique_ptr<Guide> ForecastProblem::guide() const {
  std::vector<double> runs;
  runs.reserve(columns_.size());
  for (const Column& column : columns_) {
    double& sum = runs.emplace_back();
    if (column.instruction < 0) continue;
    for (const int index : values_of_[column.instruction]) sum += lowered_.flow[index].runs;
  }
  return std::make_unique<SizeGuide>(program_, columns_, std::move(runs), windows_.has_value(), pads());
}

}  // namespace hlorank::v2
