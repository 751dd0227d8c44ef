#include "features/tiles/cut_time.hpp"

#include <algorithm>
#include <cmath>

#include "base/portable_math.hpp"
#include "base/sort.hpp"

namespace hlorank::tiles {
namespace {

constexpr double kRegisterElements = 1024;
constexpr double kCyclesPerStep = 100;
constexpr double kBytesPerPiece = 512;  // What starting a transfer costs.

}  // namespace

const TimeModel kShippedTimes = {
    {0.867, 0.0129, 6.36e-05, 0.416, 0.287, 1.41, 1.22, 1.92, 0.279, 0.384, 14.3, 0.645, 0.00675, 0.408}, 13.3};

std::array<double, 3> TimeModel::sums(const Terms& terms) const {
  std::array<double, 3> sums{};
  for (size_t term = 0; term < kTerms; ++term) {
    sums[term < kFirstTransfer ? 0 : term < kFirstExposed ? 1 : 2] += weights[term] * terms[term];
  }
  return sums;
}

double TimeModel::time_us(const Terms& terms) const {
  const auto [cores, transfers, exposed] = sums(terms);
  return portable::hypot(cores, transfers) + exposed;
}

Terms terms_of(const Product& product, const Cut& cut, const Chip& chip) {
  const Steps steps = steps_of(product, cut);
  const double turns = std::ceil(steps.count() / chip.cores);  // Of each core.
  const double us_per_multiply = product.passes * 2 * chip.cores / (chip.matrix_tflops * 1e6);
  const double us_per_byte = 1 / (chip.memory_gb_per_s * 1e3);
  const double us_per_element = chip.microseconds(1) / kRegisterElements;

  const auto side = [](int32_t bound, int64_t size) { return static_cast<double>(std::min<int64_t>(bound, size)); };
  const double depth = side(cut.depth, product.depth);
  const double columns = side(cut.columns, product.columns);
  double rows = side(cut.rows, product.rows);
  double matrices = 1;
  for (size_t place = 0; place < product.outer.size(); ++place) {
    matrices *= cut.kernel[place];
    if (!product.outer[place].is_tied) rows *= cut.output[place];
  }
  const double unit = chip.matrix_size;
  const double latched = matrices * std::ceil(depth / unit) * std::ceil(columns / unit) * unit * unit;

  Terms terms{};
  terms[kMultiplying] = turns * matrices * depth * columns * rows * us_per_multiply;
  terms[kStreaming] = turns * latched * rows * us_per_multiply;
  terms[kLatching] = turns * latched * unit * us_per_multiply;
  terms[kReadingInput] = turns * steps.input.elements * us_per_element;
  terms[kReadingKernel] = turns * steps.kernel.elements * us_per_element;
  terms[kSumming] = steps.depths > 1 ? turns * steps.output.elements * us_per_element : 0;
  terms[kStepping] = turns * chip.microseconds(kCyclesPerStep);
  terms[kOneStep] = terms[kStreaming] / turns;
  terms[kLaunch] = chip.microseconds(chip.kernel_cycles);

  const auto move = [&](const Tensor& tensor, const Block& block, double times, Term term) {
    const double once_us = block.elements * tensor.bytes * us_per_byte;
    terms[tensor.is_near ? kNearTraffic : term] += times * once_us;
    if (tensor.is_near) return;
    terms[kPieces] += times * block.pieces * kBytesPerPiece * us_per_byte;
    terms[kFilling] += once_us;
  };
  // The columns are the outermost loop and the depth the innermost. A block stays while the loops inside leave it
  // alone.
  move(product.input, steps.input, steps.batches * steps.rows * steps.depths > 1 ? steps.count() : 1, kLoading);
  move(product.kernel, steps.kernel, steps.depths > 1 ? steps.count() : steps.batches * steps.columns, kLoading);
  move(product.output, steps.output, steps.count() / steps.depths, kStoring);
  return terms;
}

std::vector<TimedCut> fastest_cuts(const Product& product, const Chip& chip, double limit_bytes, const TimeModel& model,
                                   size_t most) {
  std::vector<TimedCut> cuts;
  for (const Cut& cut : fitting_cuts(product, limit_bytes)) {
    cuts.push_back({cut, model.time_us(terms_of(product, cut, chip))});
  }
  sort_stably(cuts, {}, &TimedCut::time_us);
  return {cuts.begin(), cuts.begin() + static_cast<ptrdiff_t>(std::min(most, cuts.size()))};
}

}  // namespace hlorank::tiles
