#include "trainer/tiles/checks.hpp"

#include <algorithm>
#include <map>

#include "ir/parser.hpp"
#include "model/metrics.hpp"
#include "model/v2/products.hpp"
#include "spaces/tile.hpp"
#include "trainer/corpus/corpus_file.hpp"

namespace hlorank::tiles {
namespace {

constexpr size_t kLeastCuts = 10;

void count_rules(const Product& product, const Tile& tile, double limit_bytes, RuleCounts& counts) {
  ++counts.tiles;
  const std::optional<Cut> cut = cut_of(product, tile);
  if (!cut) return;
  ++counts.understood;
  const Steps steps = steps_of(product, *cut);
  if (least_bytes(product, steps) <= limit_bytes) ++counts.possible;
  if (pipelined_bytes(product, steps) <= limit_bytes) ++counts.pipelined;
  if (is_roomy(product, steps, limit_bytes)) ++counts.roomy;
}

double smallness(const Product& product, const Cut& cut) {
  const Steps steps = steps_of(product, cut);
  return -(product.input.bytes * steps.input.elements) - (product.kernel.bytes * steps.kernel.elements) -
         (product.output.bytes * steps.output.elements);
}

template <class Cost>
void count_placing(const std::vector<Cut>& cuts, const Cut& own, const Cost& cost_of, Placings& placings) {
  const double own_cost = cost_of(own);
  double ahead = 0;
  for (const Cut& cut : cuts) {
    const double cost = cost_of(cut);
    if (cut != own && cost <= own_cost) ahead += cost < own_cost ? 1 : 0.5;
  }
  if (ahead == 0) ++placings.first;
  if (ahead + 1 <= 5) ++placings.in_five;
  if (10 * (ahead + 1) <= static_cast<double>(cuts.size())) ++placings.in_tenth;
}

void count_proposals(const v2::CorpusProgram& program, const v2::Compile& compile, const v2::Nets& nets,
                     ProposalCounts& counts) {
  const Chip& chip = *compile.chip;
  std::map<std::string, Product> real;
  for (ChosenTile& one : chosen_tiles(parse_module(compile.module), chip)) {
    real.try_emplace(one.origin.substr(one.origin.rfind('/') + 1), std::move(one.product));
  }
  const v2::Lowered lowered = v2::lower(program.module);
  const v2::Forecast forecast = v2::Forecaster(nets, chip).run(lowered, compile.choices);
  std::map<int, Product> expected;
  for (v2::ProductKernel& kernel : v2::product_kernels(program.module, lowered.sites, forecast)) {
    expected.try_emplace(kernel.instruction, std::move(kernel.product));
  }
  for (const auto& [instruction, product] : expected) {
    const std::vector<TimedCut> best = fastest_cuts(product, chip, usual_limit_bytes(chip), kShippedTimes, 1);
    if (best.empty()) continue;
    ++counts.proposed;
    const auto found = real.find(program.module.instructions[instruction].name);
    if (found == real.end()) continue;
    count_rules(found->second, tile_of(product, best[0].cut), usual_limit_bytes(chip), counts.matched);
  }
}

std::optional<Product> only_product(const Module& module) {
  const auto is_product = [](const Instruction& instruction) { return instruction.is(Opcode::kConvolution); };
  if (std::ranges::count_if(module.instructions, is_product) != 1) return std::nullopt;
  const auto place = std::ranges::find_if(module.instructions, is_product) - module.instructions.begin();
  return compiled_product(module, static_cast<int>(place));
}

}  // namespace

RuleCounts check_rules(std::span<const ChosenTile> chosen, std::optional<double> limit_bytes) {
  RuleCounts counts;
  for (const ChosenTile& one : chosen) {
    count_rules(one.product, one.tile, limit_bytes.value_or(usual_limit_bytes(*one.chip)), counts);
  }
  return counts;
}

OrderCounts check_order(std::span<const ChosenTile> chosen, const TimeModel& model) {
  OrderCounts counts;
  for (const ChosenTile& one : chosen) {
    const std::vector<Cut> cuts = fitting_cuts(one.product, usual_limit_bytes(*one.chip));
    if (cuts.size() < kLeastCuts) continue;
    ++counts.kernels;
    const std::optional<Cut> own = cut_of(one.product, one.tile);
    if (!own) continue;
    const auto time = [&](const Cut& cut) { return model.time_us(terms_of(one.product, cut, *one.chip)); };
    count_placing(cuts, *own, time, counts.model);
    count_placing(cuts, *own, [&](const Cut& cut) { return smallness(one.product, cut); }, counts.largest_first);
  }
  return counts;
}

ProposalCounts check_proposals(const std::vector<std::filesystem::path>& corpus, const v2::Nets& nets) {
  ProposalCounts counts;
  for (const std::filesystem::path& path : corpus) {
    for (const v2::CorpusProgram& program : v2::read_corpus_file(path)) {
      for (const v2::Compile& compile : program.compiles) {
        if (compile.kind == "default") count_proposals(program, compile, nets, counts);
      }
    }
  }
  return counts;
}

std::optional<TimedScore> check_timed(const Program& kernel, const TimeModel& model) {
  const std::optional<Product> product = only_product(kernel.module);
  if (!product || !kernel.configs.holds(tile_kind())) return std::nullopt;
  std::vector<double> predicted;
  std::vector<double> smallnesses;
  std::vector<double> measured;
  double default_time = 0;
  for (size_t config = 0; config < kernel.configs.size(); ++config) {
    const std::optional<Cut> cut = cut_of(*product, tile_in(kernel.configs.choice(config, 0)));
    if (!cut || kernel.configs.runtime_ns(config) <= 0) continue;
    predicted.push_back(model.time_us(terms_of(*product, *cut, chip_named("tpu-v3"))));
    smallnesses.push_back(smallness(*product, *cut));
    measured.push_back(kernel.configs.runtime_ns(config) / kernel.configs.normalizer_ns(config));
    if (kernel.configs.is_default(config)) default_time = measured.back();
  }
  if (measured.size() < kLeastCuts) return std::nullopt;
  const double best_time = measured[std::ranges::min_element(predicted) - predicted.begin()];
  return TimedScore{measured.size(), metrics_of(predicted, measured).kendall_tau.value_or(0),
                    metrics_of(smallnesses, measured).kendall_tau.value_or(0),
                    default_time > 0 ? best_time / default_time : 0};
}

}  // namespace hlorank::tiles
