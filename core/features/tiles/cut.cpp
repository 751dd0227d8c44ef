#include "features/tiles/cut.hpp"

#include <algorithm>
#include <cmath>

namespace hlorank::tiles {
namespace {

constexpr int64_t kLanes = 128;
constexpr int64_t kSublanes = 8;
constexpr double kSumBytes = 4;
constexpr double kMostCuts = 200'000;  // Before those that do not fit are dropped.

int64_t parts(int64_t size, int64_t part) { return (size + part - 1) / part; }

// Sizes, or bounds, of the two sides of a matrix.
struct Sides {
  int64_t sublanes;
  int64_t lanes;
};

Sides placed(const Tensor& tensor, Sides usual) {
  return tensor.is_turned ? Sides{usual.lanes, usual.sublanes} : usual;
}

Sides registers(const Tensor& tensor, Sides sizes, Sides part) {
  sizes = placed(tensor, sizes);
  part = placed(tensor, part);
  return {parts(std::min(sizes.sublanes, part.sublanes), kSublanes), parts(std::min(sizes.lanes, part.lanes), kLanes)};
}

// Takes a tensor's dimensions from minor to major.
class BlockMaker {
 public:
  BlockMaker(const Tensor& tensor, Sides sizes, Sides part) {
    const Sides whole = registers(tensor, sizes, sizes);
    const Sides own = registers(tensor, sizes, part);
    // A matrix of few rows takes a part of each register.
    const int64_t height = placed(tensor, sizes).sublanes;
    block_.elements = static_cast<double>(kLanes * (height > 4 ? kSublanes : height > 2 ? 4 : height));
    add(own.lanes, whole.lanes);
    add(own.sublanes, whole.sublanes);
  }

  void add(int64_t bound, int64_t size) {
    block_.elements *= static_cast<double>(bound);
    if (is_cut_) block_.pieces *= static_cast<double>(bound);
    is_cut_ = is_cut_ || bound < size;
  }

  const Block& block() const { return block_; }

 private:
  Block block_;
  bool is_cut_ = false;
};

int64_t input_bound(const Outer& outer, int64_t output, int64_t taps) {
  if (outer.is_tied) return std::min(outer.input, output);
  const double reach =
      (static_cast<double>(output - 1) * outer.stride) + (static_cast<double>(taps - 1) * outer.dilation);
  return static_cast<int64_t>(std::min(static_cast<double>(outer.input), std::ceil(reach) + 1));
}

// A side is cut in whole lanes if either of its tensors has it there.
struct Units {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

Units units_of(const Product& product) {
  const auto unit = [](bool is_in_lanes) { return is_in_lanes ? kLanes : kSublanes; };
  return {unit(product.input.is_turned || product.output.is_turned),
          unit(!product.kernel.is_turned || !product.output.is_turned),
          unit(!product.input.is_turned || product.kernel.is_turned)};
}

// One thing to choose, and the bounds that it can take, ascending.
struct Dial {
  int32_t* bound;
  int32_t* tied;
  std::vector<int32_t> values;
};

Dial dial_for(int64_t size, int64_t unit, int32_t& bound, int32_t* tied = nullptr) {
  Dial dial{&bound, tied == nullptr ? &bound : tied};
  const int64_t extent = parts(size, unit);
  for (int64_t part = extent; part > 0; part = part == 1 ? 0 : parts(extent, parts(extent, part - 1))) {
    dial.values.push_back(static_cast<int32_t>(part * unit));
  }
  std::ranges::reverse(dial.values);
  return dial;
}

// Drops bounds that are nearly the next larger one, until the combinations are few enough.
void thin_out(std::vector<Dial>& dials) {
  for (double ratio = 1.05;; ratio *= ratio < 2 ? 1.05 : 2) {
    double count = 1;
    for (const Dial& dial : dials) count *= static_cast<double>(dial.values.size());
    if (count <= kMostCuts) return;
    for (Dial& dial : dials) {
      std::vector<int32_t> kept = {dial.values.back()};
      for (size_t place = dial.values.size() - 1; place-- > 0;) {
        if (place == 0 || dial.values[place] * ratio <= kept.back()) kept.push_back(dial.values[place]);
      }
      dial.values.assign(kept.rbegin(), kept.rend());
    }
    if (ratio > INT32_MAX) return;
  }
}

}  // namespace

Steps steps_of(const Product& product, const Cut& cut) {
  const auto count = [](int64_t size, int64_t part) { return static_cast<double>(parts(size, part)); };
  BlockMaker input(product.input, {product.rows, product.depth}, {cut.rows, cut.depth});
  BlockMaker kernel(product.kernel, {product.depth, product.columns}, {cut.depth, cut.columns});
  BlockMaker output(product.output, {product.rows, product.columns}, {cut.rows, cut.columns});
  Steps steps{.rows = count(product.rows, cut.rows),
              .columns = count(product.columns, cut.columns),
              .depths = count(product.depth, cut.depth)};
  for (size_t place = product.outer.size(); place-- > 0;) {
    const Outer& outer = product.outer[place];
    input.add(input_bound(outer, cut.output[place], cut.kernel[place]), outer.input);
    kernel.add(cut.kernel[place], outer.kernel);
    output.add(cut.output[place], outer.output);
    double& along = !outer.is_tied ? steps.rows : outer.input > 1 ? steps.batches : steps.columns;
    along *= count(outer.output, cut.output[place]);
    if (!outer.is_tied) steps.depths *= count(outer.kernel, cut.kernel[place]);
  }
  steps.input = input.block();
  steps.kernel = kernel.block();
  steps.output = output.block();
  return steps;
}

Tile tile_of(const Product& product, const Cut& cut) {
  const auto outer = std::ssize(product.outer);
  Tile tile{{cut.kernel.begin(), cut.kernel.begin() + outer}, {cut.output.begin(), cut.output.begin() + outer}};
  const Sides kernel = registers(product.kernel, {product.depth, product.columns}, {cut.depth, cut.columns});
  const Sides output = registers(product.output, {product.rows, product.columns}, {cut.rows, cut.columns});
  tile.kernel.insert(tile.kernel.end(), {kernel.sublanes, kernel.lanes});
  tile.output.insert(tile.output.end(), {output.sublanes, output.lanes});
  return tile;
}

std::optional<Cut> cut_of(const Product& product, const Tile& tile) {
  const size_t outer = product.outer.size();
  if (tile.kernel.size() != outer + 2 || tile.output.size() != outer + 2) return std::nullopt;
  const auto within = [](int64_t bound, int64_t size, int64_t unit) {
    return static_cast<int32_t>(std::clamp<int64_t>(parts(bound, unit), 1, parts(size, unit)) * unit);
  };
  const auto elements = [&](const Tensor& tensor, const Dims& bounds) {
    const auto capped = [](int64_t bound) { return std::min<int64_t>(bound, INT32_MAX); };
    return placed(tensor, {capped(bounds[outer]) * kSublanes, capped(bounds[outer + 1]) * kLanes});
  };
  const Units units = units_of(product);
  const Sides kernel = elements(product.kernel, tile.kernel);
  const Sides output = elements(product.output, tile.output);
  Cut cut{.rows = within(output.sublanes, product.rows, units.rows),
          .columns = within(output.lanes, product.columns, units.columns),
          .depth = within(kernel.sublanes, product.depth, units.depth)};
  for (size_t place = 0; place < outer; ++place) {
    cut.output[place] = within(tile.output[place], product.outer[place].output, 1);
    cut.kernel[place] = within(tile.kernel[place], product.outer[place].kernel, 1);
    if (product.outer[place].is_tied && cut.output[place] != cut.kernel[place]) return std::nullopt;
  }
  if (cut.columns != within(kernel.lanes, product.columns, units.columns)) return std::nullopt;
  return cut;
}

double least_bytes(const Product& product, const Steps& steps) {
  const auto bytes = [](const Tensor& tensor, const Block& block) {
    return tensor.is_near ? 0 : std::min(tensor.bytes, kSumBytes) * block.elements;
  };
  return bytes(product.input, steps.input) + bytes(product.kernel, steps.kernel) + bytes(product.output, steps.output);
}

double pipelined_bytes(const Product& product, const Steps& steps) {
  const auto bytes = [&](const Tensor& tensor, const Block& block, double blocks) {
    return tensor.bytes * block.elements * (steps.batches * blocks > 1 ? 2 : 1);
  };
  return bytes(product.input, steps.input, steps.rows * steps.depths) +
         bytes(product.kernel, steps.kernel, steps.columns * steps.depths) +
         bytes(product.output, steps.output, steps.rows * steps.columns) +
         (steps.depths > 1 ? kSumBytes * steps.output.elements : 0);
}

std::vector<Cut> fitting_cuts(const Product& product, double limit_bytes) {
  Cut cut;
  const Units units = units_of(product);
  std::vector<Dial> dials = {dial_for(product.rows, units.rows, cut.rows),
                             dial_for(product.columns, units.columns, cut.columns),
                             dial_for(product.depth, units.depth, cut.depth)};
  for (size_t place = 0; const Outer& outer : product.outer) {
    dials.push_back(dial_for(outer.output, 1, cut.output[place], outer.is_tied ? &cut.kernel[place] : nullptr));
    if (!outer.is_tied) dials.push_back(dial_for(outer.kernel, 1, cut.kernel[place]));
    ++place;
  }
  thin_out(dials);

  std::vector<Cut> cuts;
  std::vector<size_t> places(dials.size());
  for (size_t turned = 0; turned < dials.size();) {
    for (size_t dial = 0; dial < dials.size(); ++dial) {
      *dials[dial].bound = *dials[dial].tied = dials[dial].values[places[dial]];
    }
    if (is_roomy(product, steps_of(product, cut), limit_bytes)) cuts.push_back(cut);
    for (turned = 0; turned < dials.size() && ++places[turned] == dials[turned].values.size(); ++turned) {
      places[turned] = 0;
    }
  }
  return cuts;
}

}  // namespace hlorank::tiles
