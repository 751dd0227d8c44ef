#pragma once

#include "model/model_file.hpp"
#include "model/v3/cpu_compiler.hpp"

namespace hlorank::v3 {

extern const FeatureVersion kVersion;

// It predicts the kernels that XLA:CPU makes, and their times on one core.
class CpuModel final : public Model {
 public:
  v2::Net net;
  v2::Experience experience;

  explicit CpuModel(v2::Net own) : net(std::move(own)) {}

  const FeatureVersion& version() const override { return kVersion; }
  const Target& own_target() const override { return target_named("cpu"); }
  std::vector<const hlorank::Kind*> kinds() const override;
  std::optional<double> error() const override { return experience.error; }
  std::unique_ptr<Problem> open(const Program& program, const Target& target, const Sections& sections,
                                const ScorerOptions& options) const override;
  std::string onnx(size_t network) const override;
  std::string store(nlohmann::json& header) const override;
};

}  // namespace hlorank::v3
