#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "features/v2/simplify.hpp"
#include "targets/chips.hpp"

// The files that docs/corpus.md describes.
namespace hlorank::v2 {

struct Compile {
  const Chip* chip = nullptr;
  std::string kind;  // How its config was drawn.
  Choices choices;
  std::string module;  // The optimised HLO.
  bool is_estimated = false;
  double peak_bytes = 0;
};

struct CorpusProgram {
  std::string name;
  std::string family;
  Module module;
  std::vector<Compile> compiles;  // Those that gave a module.
};

// Those of a folder and of the folders in it, sorted.
std::vector<std::filesystem::path> files_ending_in(const std::filesystem::path& folder, std::string_view ending);

// A file stands for itself.
std::vector<std::filesystem::path> corpus_files(const std::filesystem::path& folder);

std::vector<CorpusProgram> read_corpus_file(const std::filesystem::path& path);

}  // namespace hlorank::v2
