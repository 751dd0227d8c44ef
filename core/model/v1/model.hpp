#pragma once

#include <string_view>
#include <utility>

#include "model/model_file.hpp"
#include "model/v1/network.hpp"

namespace hlorank::v1 {

extern const FeatureVersion kVersion;

// One network, for one kind of hardware and one kind of config.
class NetworkModel final : public Model {
 public:
  Network network;

  explicit NetworkModel(Network own, Card own_card = {}) : network(std::move(own)) { card = std::move(own_card); }

  const FeatureVersion& version() const override { return kVersion; }
  const Target& own_target() const override;
  std::vector<const Kind*> kinds() const override;
  std::unique_ptr<Problem> open(const Program& program, const Target& target, const Sections& sections,
                                const ScorerOptions& options) const override;
  std::string onnx(size_t number) const override;
  std::string store(nlohmann::json& header) const override;
};

std::string_view task_name(Task task);
Task task_of(const ConfigSet& configs);

}  // namespace hlorank::v1
