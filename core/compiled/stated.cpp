#include "compiled/stated.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiled/liveness.hpp"
#include "ir/calls.hpp"
#include "ir/storage.hpp"

namespace hlorank {
namespace {

double plain_bytes(const Shape& shape) {
  double bytes = static_cast<double>(shape.element_count()) * shape.element_bits() / 8;
  for (const Shape& element : shape.elements) bytes += plain_bytes(element);
  return bytes;
}

const Instruction& wrapped_by(const Module& module, int index) {
  const Instruction& instruction = module.instructions[index];
  const bool wraps = instruction.has(Trait::kAsyncCall) && !instruction.called.empty();
  return wraps ? module.instructions[module.computations[instruction.called[0]].root] : instruction;
}

Charge charge_for(const Module& module, int index, double runs) {
  using enum Opcode;
  const Instruction& instruction = module.instructions[index];
  Charge charge{.site = index, .result = tensor_of(instruction.shape), .runs = runs};
  charge.is_stored =
      instruction.is(kParameter, kConstant) || !(is_bookkeeping(instruction) || instruction.has(Trait::kStart));
  if (is_bookkeeping(instruction) || instruction.has(Trait::kStart)) return charge;
  // The wait for an asynchronous operation is at its end, so its work is counted there.
  const int worker = instruction.has(Trait::kDone) && !instruction.operands.empty() ? instruction.operands[0] : index;
  const Instruction& operation = wrapped_by(module, worker);
  charge.is_copy = is_plain_copy(module, operation) || operation.has(Trait::kAsyncCopy) ||
                   operation.is(kReshape, kTranspose) || (worker != index && operation.is(kSlice));
  charge.is_opaque = operation.is(kCustomCall);
  if (!module.instructions[worker].is(kParameter)) charge.work.emplace().add(work_of(module, worker), runs);
  return charge;
}

// Finds the two ends of each copy, past the instructions that only name data.
class CopyFinder {
 public:
  CopyFinder(const Module& module, bool is_excerpt)
      : module_(module),
        is_excerpt_(is_excerpt),
        first_user_(module.instructions.size(), -1),
        caller_(module.computations.size(), -1),
        is_in_loop_(module.computations.size()) {
    for (int index = static_cast<int>(module.instructions.size()) - 1; index >= 0; --index) {
      for (const int operand : at(index).operands) first_user_[operand] = index;
      for (const int callee : at(index).called) caller_[callee] = index;
    }
    const std::vector<int> order = callees_first(module);
    for (const int computation : std::views::reverse(order)) {
      const int caller = caller_[computation];
      is_in_loop_[computation] = caller >= 0 && (at(caller).is(Opcode::kWhile) || is_in_loop_[at(caller).computation]);
    }
  }

  // The instruction that runs as a kernel, and has this one inside it.
  int kernel_of(int index) const {
    while (is_fused(index)) index = caller_[at(index).computation];
    return index;
  }

  LayoutChange describe(int index, int charge) const {
    const bool is_root = module_.computations[at(index).computation].root == index;
    // The start of an asynchronous copy holds its destination and then its source.
    const Shape& operand = at(at(index).operands[0]).shape;
    const bool is_async = at(index).is(Opcode::kCopyDone) && operand.elements.size() > 1;
    const Shape& from = is_async ? operand.elements[1] : operand;
    return {.charge = charge,
            .from = tensor_of(from),
            .source = maker_of(at(index).operands[0]),
            .reader = reader_of(index),
            .is_in_loop = is_in_loop_[at(index).computation],
            .is_fused = is_fused(index) && !is_root,
            .is_transfer = is_async && storage_of(from).memory_space != storage_of(at(index).shape).memory_space};
  }

 private:
  static constexpr int kMostSteps = 64;

  const Instruction& at(int index) const { return module_.instructions[index]; }

  bool is_fused(int index) const {
    const int caller = caller_[at(index).computation];
    return caller >= 0 && at(caller).is(Opcode::kFusion);
  }

  // Where a loop hands an element on unchanged, what it was given; else -1.
  int unchanged_source(const Instruction& element) const {
    const int loop = caller_[element.computation];
    if (loop < 0 || !at(loop).is(Opcode::kWhile) || !at(element.operands[0]).is(Opcode::kParameter)) return -1;
    const auto place = static_cast<size_t>(element.get(attr::kTupleIndex));
    const Instruction& next = at(module_.computations[element.computation].root);
    const Instruction& start = at(at(loop).operands.empty() ? loop : at(loop).operands[0]);
    const auto has_place = [&](const Instruction& tuple) {
      return tuple.is(Opcode::kTuple) && place < tuple.operands.size();
    };
    if (!has_place(next) || !has_place(start)) return -1;
    const Instruction& handed = at(next.operands[place]);
    const bool is_same = handed.is(Opcode::kGetTupleElement) && handed.operands == element.operands &&
                         handed.get(attr::kTupleIndex) == element.get(attr::kTupleIndex);
    return is_same ? start.operands[place] : -1;
  }

  int maker_of(int index) const {
    for (int step = 0; step < kMostSteps; ++step) {
      const Instruction& instruction = at(index);
      int next = -1;
      if (instruction.is(Opcode::kParameter) && is_fused(index)) {
        const std::vector<int>& given = at(caller_[instruction.computation]).operands;
        if (static_cast<size_t>(instruction.parameter_number) < given.size())
          next = given[instruction.parameter_number];
      } else if (instruction.operands.empty()) {
        break;
      } else if (instruction.is(Opcode::kBitcast) || instruction.has(Trait::kAsyncCopy)) {
        next = instruction.operands[0];
      } else if (instruction.is(Opcode::kGetTupleElement)) {
        next = at(instruction.operands[0]).is(Opcode::kParameter) ? unchanged_source(instruction)
                                                                  : instruction.operands[0];
      }
      if (next < 0) break;
      index = next;
    }
    return kernel_of(index);
  }

  int reader_of(int index) const {
    if (is_excerpt_) return index;
    const int kernel = kernel_of(index);
    if (kernel != index && module_.computations[at(index).computation].root != index) return kernel;
    index = kernel;
    for (int step = 0; step < kMostSteps; ++step) {
      if (first_user_[index] < 0) return caller_[at(index).computation];
      index = first_user_[index];
      if (!at(index).is(Opcode::kBitcast, Opcode::kTuple) && !at(index).has(Trait::kAsyncCopy)) break;
    }
    return index;
  }

  const Module& module_;
  bool is_excerpt_;
  std::vector<int> first_user_;  // By instruction.
  std::vector<int> caller_;      // These two are by computation.
  std::vector<bool> is_in_loop_;
};

// By instruction: its charge, or -1.
std::vector<int> charges_by_site(const Account& account) {
  std::vector<int> charges(account.sites.size(), -1);
  for (int place = 0; const Charge& charge : account.charges) charges[charge.site] = place++;
  return charges;
}

void add_copies(Account& account, const Module& module, bool is_excerpt) {
  const CopyFinder finder(module, is_excerpt);
  const std::vector<int> charges = charges_by_site(account);
  for (int index = 0; index < std::ssize(module.instructions); ++index) {
    const Instruction& instruction = module.instructions[index];
    if (instruction.is(Opcode::kCopyDone) && instruction.operands.size() == 1 && charges[index] >= 0) {
      account.copies.push_back(finder.describe(index, charges[index]));
    }
    if (!instruction.is(Opcode::kCopy) || !is_plain_copy(module, instruction)) continue;
    const int kernel = finder.kernel_of(index);
    if (charges[kernel] < 0) continue;
    if (is_plain_copy(module, module.instructions[kernel])) {
      const bool is_listed = !account.copies.empty() && account.copies.back().charge == charges[kernel];
      if (!is_listed) account.copies.push_back(finder.describe(kernel, charges[kernel]));
      continue;
    }
    account.copies.push_back(finder.describe(index, static_cast<int>(account.charges.size())));
    account.charges.push_back({.site = index,
                               .result = tensor_of(instruction.shape),
                               .runs = account.charges[charges[kernel]].runs,
                               .is_stored = false,
                               .fused_into = charges[kernel]});
  }
}

}  // namespace

Tensor tensor_of(const Shape& shape) { return {shape, plain_bytes(shape), padded_bytes(shape)}; }

Account stated_account(const Module& module, bool is_excerpt) {
  Account account;
  const std::vector<double> runs = runs_of(module, account.warnings);
  for (int index = 0; index < std::ssize(module.instructions); ++index) {
    const Instruction& instruction = module.instructions[index];
    account.sites.push_back({index});
    const bool stands_in =
        instruction.is(Opcode::kParameter) && (is_excerpt || instruction.computation != module.entry);
    if (runs[instruction.computation] == 0 || stands_in || instruction.is(Opcode::kTuple, Opcode::kGetTupleElement))
      continue;
    account.charges.push_back(charge_for(module, index, runs[instruction.computation]));
  }
  add_copies(account, module, is_excerpt);
  return account;
}

void add_memory(Account& account, const Module& module, const std::vector<bool>& overwrites) {
  const Liveness liveness = liveness_of(module, overwrites);
  const MemoryUse use = memory_use_of(liveness.buffers);
  account.memory = use;
  for (size_t place = 0; place < liveness.buffers.size(); ++place) {
    const Lifetime& buffer = liveness.buffers[place];
    if (!is_alive(buffer, use.peak_step)) continue;
    account.at_peak.push_back({buffer.owner, {}, buffer.kind, tensor_of(*liveness.shapes[place])});
  }
}

void add_times(Account& account, const Timeline& timeline) {
  const std::vector<int> charges = charges_by_site(account);
  for (Charge& charge : account.charges) {
    charge.time_us = 0;
    charge.evidence = Evidence::kCompiled;
  }
  for (const Kernel& kernel : timeline.kernels) {
    if (charges[kernel.instruction] < 0) continue;
    Charge& charge = account.charges[charges[kernel.instruction]];
    charge.time_us = kernel.runs * kernel.time_us;
    if (kernel.basis != TimeBasis::kEstimate) charge.evidence = Evidence::kPredicted;
  }
  account.warnings = timeline.warnings;
}

void add_times(Account& account, const Module& module, const Profile& profile) {
  const std::vector<int> charges = charges_by_site(account);
  for (const Timing& timing : profile.timings) {
    const Charge measured = charge_for(module, timing.instruction, timing.runs);
    const int listed = charges[timing.instruction];
    Charge& charge = listed < 0 ? account.charges.emplace_back(measured) : account.charges[listed] = measured;
    charge.time_us = timing.time_us;
    charge.evidence = Evidence::kMeasured;
    if (!charge.work) continue;
    // The profiler has seen the bodies of fusions and the costs of custom kernels, which the module may lack.
    const Instruction& instruction = module.instructions[timing.instruction];
    const bool is_closed = charge.is_opaque || (instruction.is(Opcode::kFusion) && instruction.called.empty());
    if (!is_closed) continue;
    if (timing.flops) charge.work->multiply_adds = *timing.flops / 2 * timing.runs;
    if (timing.bytes_accessed.value_or(0) > 0 && charge.work->bytes() > 0) {
      const double share = std::min(1.0, timing.bytes_accessed.value_or(0) * timing.runs / charge.work->bytes());
      charge.work->main_bytes *= share;
      charge.work->fast_bytes *= share;
    }
  }
  account.warnings.clear();  // They are about loop counts, which the profile knows.
}

}  // namespace hlorank
