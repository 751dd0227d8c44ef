#pragma once

#include <optional>

#include "report/report.hpp"

namespace hlorank {

// What a roofline is drawn from.
struct Rates {
  double tflops = 0;
  double memory_gb_per_s = 0;
};

// Fills in the instructions, the source lines, the scopes and the totals of time.
void list_times(const Module& module, const Account& account, const std::optional<Rates>& rates, size_t top,
                Report& report);

// Fills in the copies, with their causes.
void list_copies(const Module& module, const Account& account, bool is_excerpt, Report& report);

// Fills in the memory. What the input states wins over the account.
void list_memory(const Module& module, const Account& account, const std::optional<StatedMemory>& stated,
                 Report& report);

}  // namespace hlorank
