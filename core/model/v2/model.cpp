#include "model/v2/model.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/onnx.hpp"
#include "model/v2/problem.hpp"
#include "model/v2/tiled_problem.hpp"
#include "spaces/arguments.hpp"
#include "spaces/layouts.hpp"
#include "spaces/tile.hpp"

namespace hlorank::v2 {
namespace {

using Json = nlohmann::json;

double least_weights(const Question& question, const NetSize& size) {
  const double squares = 2 + (static_cast<double>(question.relations) * size.rounds) + (4.0 * size.layers);
  return squares * size.width * size.width * size.members;
}

std::unique_ptr<Model> read(const Json& header, std::string_view bytes) {
  auto model = std::make_unique<CompilerModel>();
  for (const Stage& stage : kStages) {
    const auto fields = header.at("networks").find(stage.name);
    if (fields == header.at("networks").end()) continue;
    const NetSize size = {fields->at("width"), fields->at("rounds"), fields->at("layers"), fields->at("members")};
    const size_t length = fields->at("bytes");
    // A header must not make the reader set up more weights than the file has bytes.
    if (least_weights(stage.question, size) > static_cast<double>(bytes.size())) {
      refuse_damaged("it has the wrong number of weights");
    }
    load_weights(*fields, bytes.substr(0, length), (model->nets.*stage.net).emplace(stage.question, size, 0).weights);
    bytes.remove_prefix(std::min(length, bytes.size()));
  }
  if (!bytes.empty()) refuse_damaged("it has more weights than its networks");
  Experience& experience = model->nets.experience;
  header.at("lows").get_to(experience.lows);
  header.at("highs").get_to(experience.highs);
  if (header.contains("error")) experience.error = header["error"].get<double>();
  if (experience.lows.size() != experience.highs.size() || experience.lows.size() > kKernelFeatures) {
    refuse_damaged("its ranges do not fit its features");
  }
  return model;
}

}  // namespace

const FeatureVersion kVersion{.number = 2,
                              .name = "compiler",
                              .hash = 0x0a0bd85c4bcdace6ULL,
                              .size = kLayoutFeatures + kFusionFeatures + kKernelFeatures,
                              .read = read};

std::vector<const hlorank::Kind*> CompilerModel::kinds() const { return {&layouts_kind(), &arguments_kind()}; }

std::unique_ptr<Problem> CompilerModel::open(const Program& program, const Target& target, const Sections& sections,
                                             const ScorerOptions& options) const {
  if (section_of(sections, tiles_kind()) != nullptr) {
    return std::make_unique<TiledProblem>(nets, program, *target.chip, sections, options.hands_out_plans);
  }
  return std::make_unique<CompilerProblem>(nets, program, *target.chip, sections, options.hands_out_plans);
}

std::string CompilerModel::onnx(size_t network) const {
  if (network >= kStages.size() || !(nets.*kStages[network].net)) {
    throw Error(ErrorCode::kUsage, "The model has no network " + std::to_string(network) +
                                       ". Number 0 is for layouts, 1 for fusion and 2 for kernels, where it has them.");
  }
  const Net& net = *(nets.*kStages[network].net);
  return write_onnx(net.steps, net.weights, card.name, card.caveat);
}

std::string CompilerModel::store(Json& header) const {
  header["lows"] = nets.experience.lows;
  header["highs"] = nets.experience.highs;
  if (error()) header["error"] = *error();
  Json& networks = header["networks"] = Json::object();
  std::string bytes;
  for (const Stage& stage : kStages) {
    const std::optional<Net>& net = nets.*stage.net;
    if (!net) continue;
    Json& fields = networks[stage.name] = {{"width", net->size.width},
                                           {"rounds", net->size.rounds},
                                           {"layers", net->size.layers},
                                           {"members", net->size.members}};
    const std::string own = store_weights(net->weights, fields);
    fields["bytes"] = own.size();
    bytes += own;
  }
  return bytes;
}

}  // namespace hlorank::v2
