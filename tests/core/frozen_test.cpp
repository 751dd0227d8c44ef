#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "model/v1/model.hpp"
#include "sample_programs.hpp"

using namespace hlorank;
using namespace hlorank::testing;

namespace {

// Layouts that depend on nothing but this file: each tensor's dimensions, rotated.
ConfigSet rotated_layouts(const Program& program) {
  ConfigSet configs(layouts_kind(), program.configurable.size());
  for (size_t config = 0; config < 12; ++config) {
    configs.add_blank();
    for (size_t column = 0; column < configs.columns(); ++column) {
      NodePins pins{};
      for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
        const Shape* shape = tensor_shape(program, column, tensor);
        if (shape == nullptr || config == 0 || (config + column + tensor) % 3 == 0) continue;
        for (int place = 0; place < shape->rank(); ++place) pins[tensor].push_back((config + place) % shape->rank());
      }
      configs.set_choice(config, column, words_of(pins));
    }
  }
  return configs;
}

uint64_t hash_of_plan(uint64_t hash, const ModelGraph& graph, const ConfigSet& configs) {
  const Segment whole = segment_with_halo(graph, all_indices(graph.nodes.size()), 1);
  const Plan plan = build_plan(graph, whole, {&configs, all_indices(configs.size())}, {.share = false}).value();
  const auto add = [&](uint64_t word) { hash = mix_bits(hash + word + 1); };
  for (const float value : plan.features.values) add(std::bit_cast<uint32_t>(value));
  for (const float value : plan.readout.terms.values) add(std::bit_cast<uint32_t>(value));
  for (const uint32_t word : plan.opcodes) add(word);
  for (const uint32_t word : plan.rounds[0].sources) add(word);
  for (const Node& node : graph.nodes) add(std::bit_cast<uint32_t>(node.executions));
  add(std::bit_cast<uint64_t>(graph.fixed_cost));
  return hash;
}

}  // namespace

// If this fails, undo the change or make it in a new version: users' stored models depend on these numbers.
TEST_CASE("feature version 1 is frozen") {
  const Program blocks = read_program(kBlocks);
  const Program kernel = read_program(kKernel);
  uint64_t hash = 0;
  for (const Hardware hardware : {Hardware::kTpu, Hardware::kCpu}) {
    for (bool GraphOptions::* flipped :
         {&GraphOptions::minus_one_padding, &GraphOptions::links, &GraphOptions::raw_features,
          &GraphOptions::log_encoding, &GraphOptions::layout_order, &GraphOptions::extra_features,
          &GraphOptions::analytic_prior}) {
      GraphOptions options{.hardware = hardware};
      options.*flipped = !(options.*flipped);
      hash = hash_of_plan(hash, build_graph(blocks, options), rotated_layouts(blocks));
      options.task = Task::kTile;
      hash = hash_of_plan(hash, build_graph(kernel, options), sample_tiles());
    }
  }
  CHECK(hash == kVersion.hash);
  CHECK(build_graph(blocks, {}).feature_count() == kVersion.size);
}

TEST_CASE("a model file gets the feature version that it names") {
  struct Stated : Model {
    NetworkModel model{Network({.width = 16}, 0)};
    FeatureVersion stated = kVersion;
    const FeatureVersion& version() const override { return stated; }
    const Target& own_target() const override { return model.own_target(); }
    std::vector<const Kind*> kinds() const override { return model.kinds(); }
    std::unique_ptr<Problem> open(const Program& program, const Target& target, const Sections& sections,
                                  const ScorerOptions& options) const override {
      return model.open(program, target, sections, options);
    }
    std::string onnx(size_t network) const override { return model.onnx(network); }
    std::string store(nlohmann::json& header) const override { return model.store(header); }
  } model;
  CHECK(&read_model(write_model(model))->version() == &kVersion);
  model.stated.number = 99;
  CHECK_THROWS_WITH(read_model(write_model(model)), Catch::Matchers::ContainsSubstring("feature version 99"));
}
