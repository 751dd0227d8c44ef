#include "trainer/tiles/windows.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "ir/parser.hpp"
#include "model/v2/products.hpp"
#include "trainer/corpus/corpus_file.hpp"

namespace hlorank::tiles {

std::vector<ChosenTile> chosen_tiles(const Module& module, const Chip& chip) {
  const v2::Lowered lowered = v2::lower(module);
  if (!lowered.is_compiled) return {};
  const v2::Nets rules;
  const v2::Forecast stated = v2::Forecaster(rules, chip).with_layouts(lowered, {});
  std::vector<ChosenTile> chosen;
  for (v2::ProductKernel& kernel : v2::product_kernels(module, lowered.sites, stated)) {
    const Instruction& fusion = module.instructions[stated.copied.flow[kernel.value].kernel];
    const WindowConfig& window = fusion.get(attr::kBackendConfig).window;
    chosen.push_back({&chip, fusion.name, module.instructions[kernel.instruction].get(attr::kMetadata).op_name,
                      std::move(kernel.product), Tile{window.kernel_bounds, window.output_bounds},
                      chip.microseconds(window.estimated_cycles)});
  }
  return chosen;
}

std::vector<ChosenTile> distinct(std::vector<ChosenTile> chosen) {
  std::set<std::tuple<std::string_view, Product, Tile>> seen;
  std::erase_if(chosen, [&](const ChosenTile& one) {
    return one.tile.output.empty() || !seen.emplace(one.chip->name, one.product, one.tile).second;
  });
  return chosen;
}

std::vector<ChosenTile> chosen_tiles_in_corpus(const std::vector<std::filesystem::path>& paths) {
  std::vector<ChosenTile> chosen;
  for (const std::filesystem::path& path : paths) {
    for (const v2::CorpusProgram& program : v2::read_corpus_file(path)) {
      for (const v2::Compile& compile : program.compiles) {
        if (!compile.is_estimated) continue;
        std::ranges::move(chosen_tiles(parse_module(compile.module), *compile.chip), std::back_inserter(chosen));
      }
    }
  }
  return distinct(std::move(chosen));
}

}  // namespace hlorank::tiles
