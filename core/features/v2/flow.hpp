#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "features/v2/axes.hpp"
#include "ir/opcodes.hpp"
#include "ir/shape.hpp"

// A program as the TPU compiler sees it: one list of arrays, with calls inlined and tuples taken apart.
namespace hlorank::v2 {

enum class Kind : uint8_t {
  kArgument,
  kConstant,
  kIota,
  kMap,  // Elementwise.
  kReduce,
  kProduct,
  kReshape,
  kSlice,
  kDynamicSlice,
  kUpdate,
  kPad,
  kConcatenate,
  kReverse,
  kBroadcast,  // Only where it needs a buffer or a layout of its own.
  kGather,
  kScatter,
  kWindow,
  kSort,
  kCollective,
  kCustom,
  kTwin,   // A further result of its operand's instruction.
  kCarry,  // A buffer at the border of a loop, a branch or a barrier.
  kResult,
  kPin,
  kCopy,
  kView,   // A transpose, broadcast or conversion. Simplifying turns it into part of an edge.
  kStore,  // Only in compiled programs: a kernel's output,
  kMove,   // and a transfer between memories.
};
inline constexpr int kKinds = static_cast<int>(Kind::kMove) + 1;

enum class Role : uint8_t {
  kPlain,
  kChanged,  // Cut, padded, joined, reversed, sorted or looked up along.
  kBatch,    // Of a product: in both operands and the result,
  kLeft,     // in one operand and the result,
  kRight,
  kSpatial,
  kContracted,  // or, like the rest, not in the result.
  kTap,
  kReduced,
  kInput,  // Of a reshape's operand.
};
inline constexpr int kRoles = static_cast<int>(Role::kInput) + 1;

struct Edge {
  int source = 0;
  Axes to;           // For each axis of the source's result, the user's axis.
  uint8_t bits = 0;  // Of the narrowest type on the way.
};

struct Value {
  Kind kind = Kind::kCustom;
  Opcode opcode = Opcode::kUnknown;
  uint8_t rank = 0;  // The result's axes come first,
  uint8_t axes = 0;  // and then those that the operation only runs along.
  uint8_t bits = 0;
  uint8_t full_rank = 0;  // With the dimensions of size 1.
  bool is_float = false;
  bool is_fixed = false;     // The layout is stated.
  bool is_donated = false;   // Of an argument, and of the result that takes its buffer.
  bool is_grouped = false;   // Of a convolution,
  uint8_t narrow_group = 0;  // and the channels that each group makes, if they do not fill the lanes.
  bool is_respaced = false;  // See respacing.hpp.
  std::array<uint32_t, kMaxAxes> sizes{};
  std::array<Role, kMaxAxes> roles{};
  Axes dimensions;  // Of each axis of the result, in the instruction's shape.
  int first_edge = 0;
  int edge_count = 0;
  int site = 0;
  int number = -1;         // Of an argument, and of the one that a result overwrites.
  uint64_t signature = 0;  // Values with equal operands and signatures are equal.
  double runs = 1;
  double work = 0;  // A product's multiply-adds, a window's taps, the bytes that a collective sends, a loop's trips.

  struct Respacing {
    int8_t batch = kNoAxis;
    int8_t side = kNoAxis;
    uint32_t batch_size = 0;  // As the program has them.
    uint32_t side_size = 0;
  } respacing;

  Layout layout;
  int8_t contraction = kNoAxis;  // The contracted axis that goes into the matrix unit.
  uint8_t tile_rows = 0;         // If stated.
  bool is_chosen = false;        // The config sets its layout, or that of a copy of it.
  float pinned_padding = 0;      // The bytes that its worst pin adds, over the least padded layout.
  bool is_stored = false;
  bool is_library = false;     // On a CPU: a library computes it.
  bool is_fast = false;        // It lies in the memory beside the core,
  bool is_prefetched = false;  // or is brought there before it is read.
  int kernel = -1;             // In a compiled program, the instruction that it is part of.

  bool is(std::same_as<Kind> auto... kinds) const { return ((kind == kinds) || ...); }
  bool narrows_argument() const { return kind == Kind::kMap && opcode == Opcode::kConvert; }  // See simplify.cpp.
  bool is_weight_gradient() const { return longest(Role::kTap) > longest(Role::kSpatial); }   // Of a convolution.
  double size_of(int axis) const { return axis < 0 ? 1 : sizes[axis]; }
  std::span<const uint32_t> result_sizes() const { return std::span(sizes).first(rank); }
  double elements() const;
  int axis_with(Role role) const;     // The first.
  uint32_t longest(Role role) const;  // 0 if no axis has the role.
  int add_axis(int64_t size, Role role);
};

// An instruction, at one of the places that its computation is called from.
struct Site {
  int instruction = 0;
  int caller = -1;  // A site.
};

struct Use {
  int user = 0;
  int edge = 0;
};

// Operands come before their users, but for the value that a loop carries into its next trip.
struct Flow {
  std::vector<Value> values;
  std::vector<Edge> edges;

  int size() const { return static_cast<int>(values.size()); }
  const Value& operator[](int index) const { return values[index]; }
  Value& operator[](int index) { return values[index]; }

  std::span<const Edge> operands(int index) const {
    return std::span(edges).subspan(values[index].first_edge, values[index].edge_count);
  }
  std::span<const Use> uses(int index) const {
    return std::span(uses_).subspan(first_use_[index], first_use_[index + 1] - first_use_[index]);
  }

  int add(const Value& value, std::span<const Edge> operands);

  // Drops what no result needs, and lists the uses. Returns each old value's new index, or -1.
  std::vector<int> finish();

 private:
  std::vector<Use> uses_;
  std::vector<int> first_use_;
};

// An edge from the whole of a value, axis for axis.
Edge whole(const Flow& flow, int source);

// A value of this kind with the result's axes of `model`, and nothing of its operation.
Value shaped_like(const Value& model, Kind kind);

// The same, with these axes of `model`, inner ones too, for its result.
Value shaped_like(const Value& model, Kind kind, const Axes& axes);

// From an order of the instruction's dimensions. Those that it leaves out follow in descending order.
Layout layout_from(const Value& value, const Dims& minor_to_major);
Dims dimensions_in_order(const Value& value, const Layout& layout);

}  // namespace hlorank::v2
