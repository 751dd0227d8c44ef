#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compiled/account.hpp"
#include "configs/program.hpp"
#include "ir/source.hpp"
#include "model/model.hpp"

// Where one device's time and memory go. Times and work include repeats, and each list has the largest first.
namespace hlorank {

enum class Bound : uint8_t { kArithmetic, kMemory, kCommunication, kCopying };
inline constexpr size_t kBounds = 4;

// In the user's code.
struct Place {
  std::string op_name;
  std::optional<SourceLocation> source;
};

struct Entry {
  int instruction = 0;
  std::string name;
  std::string opcode;
  Place place;
  Tensor result;
  double runs = 0;
  bool is_stored = true;
  bool is_opaque = false;
  std::string fused_into;
  std::optional<double> time_us;
  Evidence evidence = Evidence::kPredicted;  // Of the time.
  std::optional<Work> work;
  std::optional<Bound> bound;
  std::optional<double> roofline_us;
};

// The instructions of one source line, or of one scope and those within it.
struct Group {
  std::string name;  // Empty for those that the file says nothing of.
  std::optional<SourceLocation> source;
  int parent = -1;  // These two are of a scope. Each scope is followed by those within it.
  int depth = 0;
  double time_us = 0;
  std::optional<double> roofline_us;
  std::optional<Bound> bound;  // What most of its time has.
};

enum class Cause : uint8_t {
  kArgument,
  kResult,
  kLoop,
  kOverwrite,
  kCustomKernel,
  kPin,
  kReshape,
  kMismatch,
  kTransfer,
  kShortBatch
};

struct CopyEntry {
  std::string name;
  std::string source;
  std::string reader;  // Empty for a result of the program, and where it is not known.
  Place place;
  Tensor from;
  Tensor to;
  double runs = 0;
  std::optional<double> time_us;  // None if it is a step of another kernel.
  double host_time_us = 0;        // That kernel's.
  bool is_fused = false;
  bool is_in_loop = false;
  Cause cause = Cause::kMismatch;
  std::string reason;
  int argument = -1;  // The number of the argument that it copies, dimension for dimension.
};

struct BufferEntry {
  std::string name;
  std::string kind;  // As in Allocation.
  Place place;
  std::optional<Shape> shape;
  std::optional<double> bytes;
  double padded_bytes = 0;
};

struct MemoryReport {
  Evidence evidence = Evidence::kPredicted;  // Of the peak: a module states sizes, but not which buffers share room.
  std::string space = "hbm";
  std::optional<double> peak;
  std::optional<double> arguments;
  std::optional<double> outputs;
  std::optional<double> overwritten;
  std::optional<double> temporaries;
  std::optional<double> capacity;
  std::optional<bool> fits;
  std::vector<BufferEntry> at_peak;
  std::vector<std::pair<double, std::string>> curve;  // Predicted bytes in use, and the instruction that has just run.
};

struct Finding {
  std::string kind;
  std::string instruction;
  Place place;
  std::string text;
  std::string advice;
  std::optional<double> gain_us;  // Both are predicted.
  std::optional<double> gain_bytes;
};

struct Report {
  std::string module;
  const Target* target = nullptr;  // Null for a GPU.
  std::string device;              // What the figures are about, in words.
  Evidence evidence = Evidence::kPredicted;
  std::optional<double> time_us;
  Evidence time_evidence = Evidence::kPredicted;  // Of most of it.
  double predicted_time_us = 0;
  std::optional<double> wall_time_us;   // Of a profile: with the gaps between instructions.
  std::optional<double> profiled_runs;  // How many its times are the mean of, over all devices.
  std::optional<double> copied_bytes;
  MemoryReport memory;
  std::vector<Entry> instructions;
  std::vector<Group> sources;
  std::vector<Group> scopes;
  std::vector<CopyEntry> copies;
  std::vector<Finding> findings;
  std::string caveat;           // The model's, if any figure is from it,
  std::optional<double> error;  // and then the median error of its comparisons.
  std::vector<std::string> warnings;
};

struct ReportOptions {
  const Target* target = nullptr;  // Null takes the chip that the input states, else the default.
  const Model* model = nullptr;    // Needed if model_for_report names one.
  bool with_findings = true;
  size_t top = SIZE_MAX;  // Past so many instructions, those with no time and no buffer may be left out.
};

// As many as `count`, still as a tree.
std::vector<Group> largest_scopes(const std::vector<Group>& scopes, size_t count);

// The chip for programs that are compared, if one of them states it.
const Target* shared_target(std::span<const Program* const> programs);

// The shipped model that a report of this program needs; empty if it needs none.
std::string_view model_for_report(const Program& program, const Target* target);

Report make_report(const Program& program, const ReportOptions& options);

}  // namespace hlorank
