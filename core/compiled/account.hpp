#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiled/peak.hpp"
#include "compiled/work.hpp"

// Where one device's time and memory go, whether a model forecast it or a compiled module states it.
namespace hlorank {

enum class Evidence : uint8_t { kPredicted, kCompiled, kMeasured };  // From the worst to the best.

// An instruction, at one of the places that its computation is called from.
struct CallSite {
  int instruction = 0;
  int caller = -1;  // An earlier one of Account::sites.
};

// One device's part of a value, as it lies in memory.
struct Tensor {
  Shape shape;  // Without a layout where that is not known.
  double bytes = 0;
  std::optional<double> padded_bytes;
};

struct Charge {
  int site = 0;
  std::string_view added;  // The opcode of what the compiler is expected to add at the site; else empty.
  Tensor result;
  double runs = 1;
  bool is_stored = true;  // It has a buffer.
  bool is_copy = false;   // It only moves data.
  bool is_opaque = false;
  int fused_into = -1;  // The charge that has its time.
  std::optional<double> time_us;
  Evidence evidence = Evidence::kPredicted;  // Of the time.
  std::optional<Work> work;                  // Like the time, of all its runs.
};

struct LayoutChange {
  int charge = 0;
  Tensor from;
  int source = -1;  // Instructions: the one that made the data,
  int reader = -1;  // and one that takes the copy, or -1 for a result of the program.
  bool is_in_loop = false;
  bool is_fused = false;     // It is a step of a kernel that does more, and writes no buffer.
  bool is_transfer = false;  // It is asynchronous, and goes from one memory to another.
  bool fills_batch = false;  // It cuts an image into parts, for a convolution with a short batch.
};

struct Held {
  int site = 0;
  std::string_view added;
  BufferKind kind = BufferKind::kTemporary;
  Tensor tensor;
};

struct Account {
  std::vector<CallSite> sites;
  std::vector<Charge> charges;
  std::vector<LayoutChange> copies;
  std::optional<MemoryUse> memory;  // The owners in its curve are sites.
  std::vector<Held> at_peak;
  std::vector<std::string> warnings;
};

// An order for an argument, from minor to major.
struct ArgumentOrder {
  int number = 0;
  Dims minor_to_major;
};

}  // namespace hlorank
