#pragma once

#include <optional>
#include <vector>

#include "features/v2/copies.hpp"
#include "features/v2/fusion_graph.hpp"
#include "features/v2/kernel_graph.hpp"
#include "features/v2/layout_graph.hpp"
#include "features/v2/simplify.hpp"
#include "model/v2/experience.hpp"
#include "model/v2/states.hpp"

namespace hlorank::v2 {

// Where a network is missing, the rule of thumb decides.
struct Nets {
  std::optional<Net> layouts;
  std::optional<Net> fusion;
  std::optional<Net> kernels;
  Experience experience;
};

inline constexpr Question kLayoutQuestion = {kLayoutFeatures, kLayoutRelations, kLayoutOutputs};
inline constexpr Question kFusionQuestion = {kFusionFeatures, kFusionRelations, kFusionOutputs};
inline constexpr Question kKernelQuestion = {kKernelFeatures, 1, kTerms, true};

inline constexpr float kSureMargin = 8;  // Of a layout that no network chose.

struct Stage {
  const char* name;
  Question question;
  std::optional<Net> Nets::* net;
};

inline constexpr std::array kStages = {Stage{"layouts", kLayoutQuestion, &Nets::layouts},
                                       Stage{"fusion", kFusionQuestion, &Nets::fusion},
                                       Stage{"kernels", kKernelQuestion, &Nets::kernels}};

// What the compiler is expected to make of a program under one config, stage by stage.
struct Forecast {
  Simplified simplified;        // With its layouts.
  std::vector<Layout> by_rule;  // By its values.
  Copied copied;                // With what is stored, and where.
  std::vector<float> margins;   // By value of `copied`.
  std::vector<float> fusion;    // The same, a row for each.
  std::vector<Fused> kernels;
  std::vector<double> times_us;  // By kernel, with all its runs.

  double time_us() const;
};

// A back end of XLA, as a model imitates it.
class Compiler {
 public:
  virtual ~Compiler() = default;

  virtual Forecast run(const Lowered& lowered, const Choices& choices) = 0;
  virtual void remember_at_most(size_t floats) = 0;  // For each network.
};

class Forecaster final : public Compiler {
 public:
  // Both must outlive it.
  Forecaster(const Nets& nets, const Chip& chip);

  const Chip& chip() const { return chip_; }

  Forecast run(const Lowered& lowered, const Choices& choices) override;
  void remember_at_most(size_t floats) override;

  // The stages of `run`, for the trainer.
  Forecast with_layouts(const Lowered& lowered, const Choices& choices);
  void add_copies(Forecast& forecast, std::span<const float> margins) const;
  Graph fusion_question(const Forecast& forecast) const;
  void add_kernels(Forecast& forecast);
  KernelGraph kernel_question(const Forecast& forecast) const;
  void add_times(Forecast& forecast);

 private:
  friend class Draft;

  static Forecast start(const Lowered& lowered, const Choices& choices);
  Graph layout_question(const Forecast& forecast) const;
  static void apply_factors(Forecast& forecast, const KernelGraph& question, std::span<const float> factors);

  const Chip& chip_;
  std::optional<Memo> layouts_;
  std::optional<Memo> fusion_;
  std::optional<Memo> kernels_;
};

// A forecast of a program that is not compiled, for a caller that runs each of kStages itself.
class Draft {
 public:
  Draft(const Forecaster& forecaster, const Lowered& lowered, const Choices& choices);

  const Graph& question() const { return question_.graph; }
  void answer(std::vector<float> outputs);  // A row for each node.
  const Forecast& forecast() const { return forecast_; }

 private:
  const Forecaster* forecaster_;
  Forecast forecast_;
  KernelGraph question_;
  size_t stage_ = 0;
};

}  // namespace hlorank::v2
