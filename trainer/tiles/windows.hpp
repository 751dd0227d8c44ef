#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "features/tiles/cut.hpp"
#include "targets/chips.hpp"

// The tiles that the compiler chose by itself, which it calls windows.
namespace hlorank::tiles {

struct ChosenTile {
  const Chip* chip = nullptr;
  std::string kernel;  // Its name in the optimised module.
  std::string origin;  // The product's `op_name`.
  Product product;
  Tile tile;                // Empty if the compile stopped before code generation.
  double estimated_us = 0;  // 0 if the compiler gave none.
};

// Of an optimised module's kernels whose tiles are modelled.
std::vector<ChosenTile> chosen_tiles(const Module& module, const Chip& chip);

// Those with a tile, and each only once.
std::vector<ChosenTile> distinct(std::vector<ChosenTile> chosen);

std::vector<ChosenTile> chosen_tiles_in_corpus(const std::vector<std::filesystem::path>& paths);

}  // namespace hlorank::tiles
