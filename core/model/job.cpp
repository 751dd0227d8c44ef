#include "model/job.hpp"

namespace hlorank {

double Pass::multiply_adds() const {
  if (plan == nullptr) return 0;
  double total = 0;
  for (const Step& step : steps->list) {
    if (step.op != Op::kDense) continue;
    total +=
        static_cast<double>(plan->states(step.level)) * static_cast<double>(weights->parameters[step.weight].size());
  }
  return total;
}

Matrix Pass::run() const {
  return plan == nullptr ? Matrix{} : run_forward(*steps, *weights, *plan, plan->features, nullptr, earlier);
}

}  // namespace hlorank
