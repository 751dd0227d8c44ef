#include "graph/cost_cpu.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace hlorank {
namespace {

// One x86 core of about 3 GHz.
constexpr double kLaunchNs = 150;
constexpr double kNsPerMultiplyAdd = 0.03;
constexpr double kNsPerByte = 0.03;
constexpr double kLineBytes = 64;
constexpr double kWays = 8;
constexpr double kFirstLevelSets = 64;
constexpr double kSecondLevelSets = 1024;

double saturating(double pressure) { return pressure * pressure / (1 + pressure * pressure); }

double copy_cost(const Move& move, const Tensor& tensor, double bytes) {
  const CachePressure pressure = cache_pressure(move, tensor);
  const double per_run = 0.35 + 0.5 * saturating(pressure.first_level) + 1.2 * saturating(pressure.second_level);
  return kLaunchNs + bytes * kNsPerByte + bytes * 8 / std::max(8, tensor.element_bits) / move.shared * per_run;
}

}  // namespace

double alignment_of(double count) {
  const auto whole = static_cast<uint64_t>(std::clamp(count, 1.0, 1e18));
  return static_cast<double>(1U << std::min(20, std::countr_zero(whole)));
}

CachePressure cache_pressure(const Move& move, const Tensor& tensor) {
  const double element_bytes = std::max(8, tensor.element_bits) / 8.0;
  const double stride = move.read_stride * element_bytes;
  const double lines = move.write_stride / move.shared * std::min(1.0, stride / kLineBytes);
  // A stride that is a multiple of 2^k lines reaches only one set in 2^k.
  const double skipped = std::max(1.0, alignment_of(stride) / kLineBytes);
  return {lines / (kWays * std::max(1.0, kFirstLevelSets / skipped)),
          lines / (kWays * std::max(1.0, kSecondLevelSets / skipped))};
}

CostTerms cpu_instruction_cost(const NodeClass& node, const NodePins& pins) {
  if (node.family == Family::kParameter || node.family == Family::kGenerated) return {1};
  CostTerms terms{static_cast<float>(kLaunchNs + node.multiply_adds * kNsPerMultiplyAdd)};
  for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
    const double passes = node.family != Family::kReshape ? 1 : pins[tensor].empty() ? 0.1 : 0.3;
    terms[tensor + 1] = static_cast<float>(node.tensors[tensor].bytes() * kNsPerByte * passes);
  }
  return terms;
}

CostTerms cpu_link_cost(const NodeClass& link, const NodePins& pins) {
  const Route route = route_of(Target::kCpu, link, pins);
  const double passes = link.chain.steps == 0 ? 0.2 : 1;
  CostTerms terms{static_cast<float>((kLaunchNs + route.bytes * kNsPerByte) * passes / link.fan_in)};
  // The copy to a pin is shared by every link of that tensor.
  const std::array<double, Route::kCopies> sharers{static_cast<double>(link.fan_out), 1,
                                                   static_cast<double>(link.fan_in)};
  const std::array<double, Route::kCopies> bytes{link.tensors[0].bytes(), route.bytes, link.tensors[1].bytes()};
  const std::array<bool, Route::kCopies> pinned{!pins[0].empty(), false, !pins[1].empty()};
  for (int copy = 0; copy < Route::kCopies; ++copy) {
    // Even a pin that moves nothing stops fusion.
    const double barrier = pinned[copy] ? (kLaunchNs + bytes[copy] * kNsPerByte) / 4 : 0;
    const double cost = route.copies[copy] ? copy_cost(route.move(copy), *route.tensor, bytes[copy]) : barrier;
    terms[copy + 1] = static_cast<float>(cost / sharers[copy]);
  }
  return terms;
}

}  // namespace hlorank
