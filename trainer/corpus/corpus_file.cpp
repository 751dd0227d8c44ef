#include "trainer/corpus/corpus_file.hpp"

#include <lzma.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <unordered_map>

#include "base/error.hpp"
#include "ir/limits.hpp"
#include "ir/parser.hpp"

namespace hlorank::v2 {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;

std::string unpacked(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string packed(std::istreambuf_iterator<char>(file), {});
  for (std::string text(64 * packed.size() + 1, '\0'); text.size() < 4 * kMaxFileBytes; text.resize(4 * text.size())) {
    uint64_t memory = UINT64_MAX;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result =
        lzma_stream_buffer_decode(&memory, LZMA_CONCATENATED, nullptr, reinterpret_cast<const uint8_t*>(packed.data()),
                                  &read, packed.size(), reinterpret_cast<uint8_t*>(text.data()), &written, text.size());
    if (result == LZMA_OK) return text.substr(0, written);
    if (result != LZMA_BUF_ERROR) break;
  }
  throw std::runtime_error("it is no whole .xz file");
}

Choices choices_of(const Json& config, const Module& program, const std::unordered_map<std::string, int>& named) {
  Choices choices;
  const Json layouts = config.value("layouts", Json::object());
  for (const auto& [name, pins] : layouts.items()) {
    const auto found = named.find(name);
    if (found == named.end()) throw std::runtime_error("its program has no instruction " + excerpt(name));
    if (pins.contains("output")) choices.pins.push_back({found->second, -1, pins["output"].get<Dims>()});
    for (int operand = 0; const Json& order : pins.value("operands", Json::array())) {
      if (!order.is_null() && operand < std::ssize(program.instructions[found->second].operands)) {
        choices.pins.push_back({found->second, operand, order.get<Dims>()});
      }
      ++operand;
    }
  }
  const Json arguments = config.value("arguments", Json::object());
  for (const auto& [number, order] : arguments.items()) {
    choices.arguments.push_back({std::stoi(number), order == "auto" ? std::nullopt : std::optional(order.get<Dims>())});
  }
  return choices;
}

std::vector<CorpusProgram> parsed(const std::string& text) {
  std::vector<CorpusProgram> programs;
  std::unordered_map<std::string, int> named;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const Json record = Json::parse(line);
    if (programs.empty() || record.contains("hlo")) {
      if (record.at("version") != kVersion) {
        throw std::runtime_error("it has version " + record["version"].dump() + ", which only a newer hlorank reads");
      }
      programs.push_back({record.at("name"), record.at("family"), parse_module(record.at("hlo").get<std::string>())});
      const Module& module = programs.back().module;
      named.clear();
      for (int index = 0; const Instruction& instruction : module.instructions) {
        named[instruction.name] = index;
        named[module.computations[instruction.computation].name + "/" + instruction.name] = index++;
      }
    } else if (!record.at("module").is_null()) {
      programs.back().compiles.push_back({&chip_named(record.at("target").get<std::string>()), record.at("kind"),
                                          choices_of(record.at("config"), programs.back().module, named),
                                          record["module"], record.at("estimated"),
                                          record.at("memory").at("peak_bytes")});
    }
  }
  return programs;
}

}  // namespace

std::vector<std::filesystem::path> files_ending_in(const std::filesystem::path& folder, std::string_view ending) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, error)) {
    if (entry.path().string().ends_with(ending)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::filesystem::path> corpus_files(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::is_regular_file(folder, error) ? std::vector{folder} : files_ending_in(folder, ".jsonl.xz");
}

std::vector<CorpusProgram> read_corpus_file(const std::filesystem::path& path) {
  try {
    return parsed(unpacked(path));
  } catch (const std::exception& error) {
    throw Error(ErrorCode::kInvalidInput,
                "Cannot read " + path.string() + ": " + error.what() + ". Delete it, and collect it again.");
  }
}

}  // namespace hlorank::v2
