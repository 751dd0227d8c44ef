// Chooses the best evidence that an input has, and makes the report from it.

#include "report/report.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compiled/stated.hpp"
#include "features/v2/lowering.hpp"
#include "features/v2/signature.hpp"
#include "formats/survey.hpp"
#include "report/findings.hpp"
#include "report/listing.hpp"
#include "spaces/kind.hpp"

namespace hlorank {
namespace {

enum class Basis : uint8_t {
  kProfile,
  kMessage,    // Of running out of memory.
  kEstimates,  // An optimised TPU module, or lines of one, that is timed without the model.
  kKernels,    // One without estimates, whose kernels the model times.
  kForecast,
  kOtherCompiled,  // These two are for a back end whose times nothing predicts.
  kOtherSource,
};

bool has_estimates(const Module& module) {
  return std::ranges::any_of(module.instructions, [](const Instruction& instruction) {
    return instruction.get(attr::kBackendConfig).window.estimated_cycles > 0;
  });
}

// Null if it states none, and for a GPU, which is no target.
const Target* stated_target(const Program& program) {
  const Observed& observed = program.observed;
  if (program.target) return find_target(*program.target);
  return find_target(observed.chip.empty() && observed.platform == "cpu" ? "cpu" : observed.chip);
}

const Target* target_for(const Program& program, const Target* asked) {
  if (asked != nullptr) return asked;
  if (const Target* stated = stated_target(program)) return stated;
  return program.observed.platform == "gpu" ? nullptr : &targets().front();
}

Basis basis_of(const Program& program, const Target* target) {
  const Observed& observed = program.observed;
  const bool wants_tpu = target != nullptr && target->chip != nullptr;
  const bool is_from_elsewhere = !observed.platform.empty() && observed.platform != "tpu";
  if (wants_tpu && is_from_elsewhere && !observed.is_excerpt) return Basis::kForecast;
  if (observed.profile) return Basis::kProfile;
  if (observed.memory && observed.memory->ran_out) return Basis::kMessage;
  if (wants_tpu && observed.is_excerpt && !is_from_elsewhere) return Basis::kEstimates;
  if (wants_tpu && !observed.is_excerpt) {
    if (!v2::is_compiled_for_tpu(program.module)) return Basis::kForecast;
    return has_estimates(program.module) ? Basis::kEstimates : Basis::kKernels;
  }
  const bool is_compiled = observed.is_excerpt || stage_of(program.module, "") == DumpStage::kOptimized;
  return is_compiled ? Basis::kOtherCompiled : Basis::kOtherSource;
}

std::vector<bool> overwriting_results(const Module& module) {
  std::vector<bool> overwrites;
  for (const auto& result : v2::signature_of(module).results) overwrites.push_back(result.overwrites >= 0);
  return overwrites;
}

class Reporter {
 public:
  Reporter(const Program& program, const ReportOptions& options)
      : program_(program),
        module_(program.module),
        options_(options),
        target_(target_for(program, options.target)),
        basis_(basis_of(program, target_)),
        report_{.module = excerpt(module_.name, 300), .target = target_, .warnings = program.warnings} {}

  Report run() {
    choose_hardware();
    list(basis_ == Basis::kForecast ? forecast() : stated());
    report_.evidence = basis_ == Basis::kProfile                                     ? Evidence::kMeasured
                       : basis_ == Basis::kForecast || basis_ == Basis::kOtherSource ? Evidence::kPredicted
                                                                                     : Evidence::kCompiled;
    if (const auto& profile = program_.observed.profile; basis_ == Basis::kProfile && profile) {
      report_.wall_time_us = profile->module_time_us;
      report_.profiled_runs = profile->module_runs;
    }
    if (basis_ == Basis::kMessage) report_.copied_bytes.reset();
    if (basis_ == Basis::kOtherSource) forget_what_a_compiler_decides();
    if (options_.with_findings) {
      report_.findings = findings_of(report_, basis_ == Basis::kForecast ? problem_.get() : nullptr);
    }
    return std::move(report_);
  }

 private:
  void list(const Account& account) {
    report_.warnings.insert(report_.warnings.end(), account.warnings.begin(), account.warnings.end());
    list_times(module_, account, rates_, options_.top, report_);
    list_copies(module_, account, program_.observed.is_excerpt, report_);
    list_memory(module_, account, basis_ == Basis::kForecast ? std::nullopt : program_.observed.memory, report_);
  }

  bool is_on_tpu() const {
    return basis_ == Basis::kForecast || basis_ == Basis::kKernels || basis_ == Basis::kEstimates;
  }

  // A run is judged by its own device or by none, never by the default chip.
  void choose_hardware() {
    const Observed& observed = program_.observed;
    const Target* const stated = stated_target(program_);
    const bool is_assumed = options_.target == nullptr && stated == nullptr && target_ != nullptr;
    if (stated != nullptr && basis_ != Basis::kForecast && !stated->is_same_hardware(*target_)) {
      const bool is_fact = basis_ == Basis::kProfile || basis_ == Basis::kMessage;
      report_.warnings.push_back("The input is from " + std::string(stated->name) + ", so the target " +
                                 std::string(target_->name) +
                                 (is_fact ? " is ignored." : " does not suit its kernels."));
      if (is_fact) report_.target = target_ = stated;
    }
    const bool is_foreign = !is_on_tpu() && !observed.platform.empty() && observed.platform != "tpu";
    const Chip* const chip = target_ == nullptr || is_foreign || (is_assumed && !is_on_tpu()) ? nullptr : target_->chip;
    if (chip != nullptr) {
      rates_ = {chip->matrix_tflops, chip->memory_gb_per_s};
      // A compiled program did fit the chip that it was compiled for.
      if (!is_assumed || basis_ == Basis::kForecast) report_.memory.capacity = chip->memory_gb * 1e9;
      report_.device = "TPU " + std::string(chip->name.substr(chip->name.find('-') + 1));
    } else if (!observed.device.empty()) {
      report_.device = excerpt(observed.device);
    } else {
      report_.device = observed.platform == "gpu" ? "GPU" : target_ == nullptr ? "" : std::string(target_->label);
    }
    if (const auto& profile = observed.profile; basis_ == Basis::kProfile && chip == nullptr && profile) {
      const Rates own = {profile->peak_tflops.value_or(0), profile->peak_gb_per_s.value_or(0)};
      if (own.tflops > 0 && own.memory_gb_per_s > 0) rates_ = own;
    }
    if (is_assumed && is_on_tpu()) {
      report_.warnings.push_back("The input names no chip, so the figures are for a " + report_.device +
                                 ". Choose yours with the target option (--target): " + target_choices() + ".");
    } else if (is_assumed && basis_ == Basis::kProfile && !rates_) {
      report_.warnings.emplace_back(
          "The profile names no chip, so there is no roofline. Name it with the target option (--target).");
    } else if (basis_ == Basis::kOtherCompiled || basis_ == Basis::kOtherSource) {
      report_.warnings.emplace_back(
          "Times are predicted only for TPUs, so this report has just what the file states. For a prediction, choose a "
          "chip with the target option (--target).");
    }
  }

  Account forecast() {
    const Model* const model = options_.model;
    std::optional<Account> account;
    if (model != nullptr && model->serves(*target_) && model->kinds().front() == kinds().front()) {
      problem_ = model->open(program_, *target_, sections_for(program_, kinds().first(1)), {});
      account = problem_->account({});
    }
    if (!account) {
      throw Error(ErrorCode::kInvalidModel, "The model \"" + (model == nullptr ? "" : excerpt(model->card.name)) +
                                                "\" predicts no times for the " + std::string(target_->name) +
                                                ". Leave the model out, or give one of feature version 2.");
    }
    report_.caveat = model->card.caveat;
    report_.error = model->error();
    return std::move(*account);
  }

  Predictions kernel_times() {
    const Account account = forecast();
    Predictions times;
    for (const Charge& charge : account.charges) {
      if (charge.work && charge.runs > 0)
        times[account.sites[charge.site].instruction] = charge.time_us.value_or(0) / charge.runs;
    }
    return times;
  }

  Account stated() {
    const Observed& observed = program_.observed;
    Account account = stated_account(module_, observed.is_excerpt);
    if (!observed.is_excerpt) add_memory(account, module_, overwriting_results(module_));
    if (basis_ == Basis::kProfile && observed.profile) add_times(account, module_, *observed.profile);
    if (basis_ == Basis::kEstimates) add_times(account, timeline_of(module_, *target_->chip));
    if (basis_ == Basis::kKernels) add_times(account, timeline_of(module_, *target_->chip, kernel_times()));
    return account;
  }

  void forget_what_a_compiler_decides() {
    report_.copied_bytes.reset();
    report_.copies.clear();
    MemoryReport& memory = report_.memory;
    memory.peak = memory.temporaries = std::nullopt;
    memory.curve.clear();
    std::erase_if(memory.at_peak, [](const BufferEntry& buffer) { return buffer.kind != "argument"; });
  }

  const Program& program_;
  const Module& module_;
  const ReportOptions& options_;
  const Target* target_;
  Basis basis_;
  Report report_;
  std::optional<Rates> rates_;
  std::unique_ptr<Problem> problem_;
};

}  // namespace

const Target* shared_target(std::span<const Program* const> programs) {
  for (const Program* program : programs) {
    const Target* const stated = stated_target(*program);
    if (stated != nullptr && stated->chip != nullptr) return stated;
  }
  return nullptr;
}

std::string_view model_for_report(const Program& program, const Target* target) {
  target = target_for(program, target);
  const Basis basis = basis_of(program, target);
  return basis == Basis::kForecast || basis == Basis::kKernels ? target->chip->models.front().file : "";
}

Report make_report(const Program& program, const ReportOptions& options) { return Reporter(program, options).run(); }

}  // namespace hlorank
