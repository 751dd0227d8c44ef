#include "model/v2/tiled_problem.hpp"

#include <algorithm>
#include <cmath>

#include "base/portable_math.hpp"
#include "base/sort.hpp"
#include "base/text.hpp"
#include "model/v2/products.hpp"
#include "spaces/kind.hpp"
#include "spaces/options.hpp"
#include "spaces/tile.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kMib = 1 << 20;
constexpr size_t kTilesPerProduct = 32;
constexpr size_t kMostRefinements = 32;
constexpr size_t kMostProductsTiled = 16;  // Distinct ones, the slowest first.

std::string in_mib(double bytes) {
  const auto tenths = static_cast<int64_t>(std::min(std::ceil(10 * bytes / kMib), 1e15));
  return std::to_string(tenths / 10) + (tenths % 10 == 0 ? "" : '.' + std::to_string(tenths % 10)) + " MiB";
}

bool is_roomy(const tiles::Product& product, const tiles::Cut& cut, double limit_bytes) {
  return tiles::is_roomy(product, tiles::steps_of(product, cut), limit_bytes);
}

double factor_of(const std::map<int, double>& added_shares) {
  double factor = 1;
  for (const auto& [instruction, share] : added_shares) factor += share;
  return factor;
}

class TiledJob final : public Job {
 public:
  TiledJob(TiledProblem& problem, const ConfigSet& configs, std::vector<uint32_t> indices, std::unique_ptr<Job> untiled)
      : problem_(problem), configs_(configs), indices_(std::move(indices)), untiled_(std::move(untiled)) {}

  std::optional<Pass> next_pass() override {
    if (log_costs_.empty()) {
      if (const std::optional<Pass> pass = untiled_->next_pass()) return pass;
      node_costs_ = untiled_->node_costs();
    }
    is_tiling_ = true;
    while (log_costs_.size() < indices_.size()) {
      const size_t place = log_costs_.size();
      const std::map<int, double> shares = problem_.added_shares({&configs_, indices_[place]});
      log_costs_.push_back(untiled_->log_costs()[place]);
      if (shares.empty()) continue;
      const double time_us = portable::exp(log_costs_.back());
      log_costs_.back() += portable::log(factor_of(shares));
      for (const auto& [instruction, share] : shares) {
        if (node_costs_.rows > 0) node_costs_.row(place)[instruction] += static_cast<float>(share * time_us);
      }
      return Pass();  // It may have taken a forecast.
    }
    return std::nullopt;
  }

  void submit(const Matrix& outputs) override {
    if (!is_tiling_) untiled_->submit(outputs);
  }

  double fraction_done() const override { return untiled_->fraction_done(); }
  const std::vector<double>& log_costs() const override { return log_costs_; }
  const Matrix& node_costs() const override { return node_costs_; }

 private:
  TiledProblem& problem_;
  const ConfigSet& configs_;
  std::vector<uint32_t> indices_;
  std::unique_ptr<Job> untiled_;
  bool is_tiling_ = false;
  std::vector<double> log_costs_;
  Matrix node_costs_;
};

// A tile's column is like that of its product's layouts, which come first.
class TiledGuide final : public Guide {
 public:
  TiledGuide(std::unique_ptr<Guide> untiled, Section section) : untiled_(std::move(untiled)), section_(section) {}

  std::vector<Neighbour> neighbours(const Config& config, Slot slot, hlorank::Layout layout,
                                    size_t most) const override {
    return untiled_->neighbours(config, slot, layout, most);
  }
  uint64_t class_of(size_t column) const override {
    return untiled_->class_of(section_.has(column) ? column - section_.first : column);
  }
  double stake(const Pin& pin) const override {
    const int column = pin.slot.column;
    return untiled_->stake(section_.has(column) ? Pin{{column - static_cast<int>(section_.first)}} : pin);
  }
  double largest_stake() const override { return untiled_->largest_stake(); }
  double promise(const Pin& pin) const override { return untiled_->promise(pin); }

 private:
  std::unique_ptr<Guide> untiled_;
  Section section_;
};

}  // namespace

TiledProblem::TiledProblem(const Nets& nets, const Program& program, const Chip& chip, const Sections& sections,
                           bool hands_out_plans)
    : CompilerProblem(nets, program, chip, sections, hands_out_plans),
      tiled_program_(program),
      tiled_chip_(chip),
      section_(*section_of(sections, tiles_kind())),
      sites_(lower(program.module, program.format.starts_with("tpugraphs")).sites),
      is_compiled_(is_compiled_for_tpu(program.module)) {}

bool TiledProblem::scores(const hlorank::Kind& kind) const { return &kind == &tiles_kind() || !kind.is_unscored; }

std::vector<std::string> TiledProblem::warnings() const {
  std::vector<std::string> all = CompilerProblem::warnings();
  if (!is_compiled_ && product_kernels(tiled_program_.module, sites_, default_forecast()).empty()) {
    all.emplace_back(
        "The program has no dot or convolution whose tiles the model knows, so it proposes none and scores all alike.");
  }
  return all;
}

std::unique_ptr<Guide> TiledProblem::guide() const {
  return std::make_unique<TiledGuide>(CompilerProblem::guide(), section_);
}

std::unique_ptr<Job> TiledProblem::score(const ConfigSet& configs, std::vector<uint32_t> indices,
                                         bool keep_node_costs) {
  std::unique_ptr<Job> untiled = CompilerProblem::score(configs, indices, keep_node_costs);
  return std::make_unique<TiledJob>(*this, configs, std::move(indices), std::move(untiled));
}

const TiledProblem::Setting& TiledProblem::setting_of(ConfigRef config) {
  Config untiled = config.set->config(config.index);
  for (size_t column = section_.first; column < section_.end(); ++column) untiled[column].clear();
  if (last_setting_ && last_setting_->untiled == untiled) return *last_setting_;

  const Forecast made = forecast(config);
  Setting setting{std::move(untiled), scoped_limit_bytes(config, tiled_chip_), made.time_us()};
  for (ProductKernel& kernel : product_kernels(tiled_program_.module, sites_, made)) {
    if (is_compiled_ || !(made.times_us[kernel.kernel] > 0)) continue;
    setting.uses[kernel.instruction].push_back(
        {std::move(kernel.product), made.copied.flow[kernel.value].runs, made.times_us[kernel.kernel]});
  }
  for (auto& entry : setting.uses) sort_stably(entry.second, std::greater(), &Use::time_us);
  return last_setting_.emplace(std::move(setting));
}

const std::vector<tiles::TimedCut>& TiledProblem::best_cuts(const tiles::Product& product, double limit_bytes) {
  const auto [known, is_new] = best_cuts_.try_emplace({product, limit_bytes});
  if (is_new) {
    known->second = tiles::fastest_cuts(product, tiled_chip_, limit_bytes, tiles::kShippedTimes, kTilesPerProduct);
  }
  return known->second;
}

TiledProblem::Verdict TiledProblem::judge(const Setting& setting, size_t column, const Tile& tile) {
  const auto uses = setting.uses.find(instruction_at(column));
  if (uses == setting.uses.end()) return {.fault = "the model cannot tell what kernel the compiler makes of it"};
  Verdict verdict;
  for (const auto& [product, runs, time_us] : uses->second) {
    const std::vector<tiles::TimedCut>& best = best_cuts(product, setting.limit_bytes);
    if (best.empty()) return {.fault = "the model finds no tile that fits this kernel"};
    const std::optional<tiles::Cut> cut = tiles::cut_of(product, tile);
    if (!cut) {
      const Tile example = tiles::tile_of(product, best[0].cut);
      return {.fault = "the model needs bounds that agree, for each dimension of the kernel and the output, such as [" +
                       join(example.kernel) + "] and [" + join(example.output) + ']'};
    }
    const double bytes = tiles::least_bytes(product, tiles::steps_of(product, *cut));
    if (bytes > setting.limit_bytes) {
      return {.fault = "it takes at least " + in_mib(bytes) + " of the " + in_mib(setting.limit_bytes) +
                       " of fast memory that a kernel gets, so the compiler is expected to drop it"};
    }
    // The kernel's time may be mostly that of what is fused to the product.
    const double own_us = std::min(time_us, best[0].time_us * runs);
    const double tiled_us = tiles::kShippedTimes.time_us(tiles::terms_of(product, *cut, tiled_chip_));
    const double ratio = std::max(tiled_us / best[0].time_us, 1.0);
    verdict.added_share += own_us * (ratio - 1) / setting.time_us;
  }
  return verdict;
}

std::map<int, double> TiledProblem::added_shares(ConfigRef config) {
  std::map<int, double> shares;
  const Setting* setting = nullptr;
  for (size_t column = section_.first; column < section_.end(); ++column) {
    if (config.choice(column).empty()) continue;
    if (setting == nullptr) setting = &setting_of(config);
    shares[instruction_at(column)] = judge(*setting, column, tile_in(config.choice(column))).added_share;
  }
  return shares;
}

Breakdown TiledProblem::break_down(ConfigRef config, double score) {
  const std::map<int, double> shares = added_shares(config);
  const double untiled_score = score / factor_of(shares);
  Breakdown breakdown = CompilerProblem::break_down(config, untiled_score);
  for (const auto& [instruction, share] : shares) breakdown.costs[instruction] += share * untiled_score;
  return breakdown;
}

std::string TiledProblem::remark(ConfigRef config, Slot slot) {
  if (!section_.has(slot.column)) return {};
  const Setting& setting = setting_of(config);
  const Tile tile = tile_in(config.choice(slot.column));
  const Verdict verdict = judge(setting, slot.column, tile);
  if (!verdict.fault.empty()) return ", which counts as no change: " + verdict.fault;
  const tiles::Product& product = setting.uses.at(instruction_at(slot.column)).front().product;
  const std::optional<tiles::Cut> cut = tiles::cut_of(product, tile);
  if (!cut) return {};
  const tiles::Steps steps = tiles::steps_of(product, *cut);
  const double bytes = tiles::pipelined_bytes(product, steps);
  const auto count = static_cast<int64_t>(std::min(steps.count(), 1e15));
  return ": " + std::to_string(count) + (count == 1 ? " step" : " steps") + ", in " + in_mib(bytes) + " of the " +
         in_mib(setting.limit_bytes) + " of fast memory that a kernel gets" +
         (tiles::is_roomy(product, steps, setting.limit_bytes) ? "" : ", so the compiler may drop it");
}

std::vector<TiledProblem::Offer> TiledProblem::offers_in(const Setting& setting) {
  std::map<std::vector<tiles::Product>, Offer> alike;
  for (size_t column = section_.first; column < section_.end(); ++column) {
    const auto uses = setting.uses.find(instruction_at(column));
    if (uses == setting.uses.end()) continue;
    std::vector<tiles::Product> products;
    for (const Use& use : uses->second) products.push_back(use.product);
    Offer& offer = alike[products];
    offer.columns.push_back(column);
    for (const Use& use : uses->second) offer.time_us += use.time_us;
  }
  std::vector<Offer> offers;
  offers.reserve(alike.size());
  for (auto& entry : alike) offers.push_back(std::move(entry.second));
  sort_stably(offers, std::greater(), &Offer::time_us);
  offers.resize(std::min(offers.size(), kMostProductsTiled));

  for (Offer& offer : offers) {
    const std::vector<Use>& uses = setting.uses.at(instruction_at(offer.columns[0]));
    for (const tiles::TimedCut& option : best_cuts(uses[0].product, setting.limit_bytes)) {
      const Tile tile = tiles::tile_of(uses[0].product, option.cut);
      const auto suits = [&](const Use& use) {
        const std::optional<tiles::Cut> cut = tiles::cut_of(use.product, tile);
        return cut && tiles::tile_of(use.product, *cut) == tile && is_roomy(use.product, *cut, setting.limit_bytes);
      };
      if (std::ranges::all_of(uses, suits)) offer.tiles.push_back(tile);
    }
  }
  std::erase_if(offers, [](const Offer& offer) { return offer.tiles.empty(); });
  return offers;
}

// The best tiles together; then each product's best alone, and its runners-up, for a TPU to choose from.
ConfigSet TiledProblem::refinements(ConfigRef config) {
  const Setting& setting = setting_of(config);
  const std::vector<Offer> offers = offers_in(setting);
  const auto set = [](Config& tiled, const Offer& offer, size_t place) {
    for (const size_t column : offer.columns) tiled[column] = words_of(offer.tiles[place]);
  };
  ConfigSet configs(config.set->sections());
  if (offers.size() > 1) {
    Config all = setting.untiled;
    for (const Offer& offer : offers) set(all, offer, 0);
    configs.add(all);
  }
  for (size_t place = 0; place < kTilesPerProduct; ++place) {
    for (const Offer& offer : offers) {
      if (place >= offer.tiles.size() || configs.size() == kMostRefinements) continue;
      Config alone = setting.untiled;
      set(alone, offer, place);
      configs.add(alone);
    }
  }
  return configs;
}

}  // namespace hlorank::v2
