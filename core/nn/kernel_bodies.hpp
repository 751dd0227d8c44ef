#pragma once

// Compiled once for each instruction set. It calls no inline library function, since the linker could then give the
// portable build a copy that needs AVX2.

#include <cstddef>
#include <cstdint>

#include "nn/kernels.hpp"

#if defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#endif

namespace hlorank {
namespace {  // NOLINT(*-anonymous-namespace-in-header, google-build-namespaces): each build needs its own copy.

#ifdef __AVX2__
constexpr size_t kLanes = 8;
constexpr size_t kBlockRows = 6;
#else
constexpr size_t kLanes = 4;
constexpr size_t kBlockRows = 4;
#endif
constexpr size_t kPanel = 2 * kLanes;

using Floats = float __attribute__((vector_size(kLanes * 4)));
using Ints = int32_t __attribute__((vector_size(kLanes * 4)));

inline Floats load(const float* from) {
  Floats value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

inline void store(float* to, Floats value) { __builtin_memcpy(to, &value, sizeof value); }

inline Floats splat(float value) { return value - Floats{}; }

template <bool Fused = false>
inline Floats multiply_add(Floats a, Floats b, Floats sum) {
#if defined(__AVX2__) && defined(__FMA__)
  if constexpr (Fused) return _mm256_fmadd_ps(a, b, sum);  // NOLINT(portability-simd-intrinsics)
#endif
  return a * b + sum;
}

// A NaN stays one, so that training notices it.
inline Floats relu(Floats value) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmax_f32x4(value, Floats{});  // The same in one instruction, where the compiler takes four.
#else
  return value < Floats{} ? Floats{} : value;
#endif
}

using Four = float __attribute__((vector_size(16)));

// Four dot products, of `left` and `right` and their next rows, which a stride of 0 repeats. The order of the additions
// is fixed, whatever the width of the vectors: eight running sums, then a tree.
inline Four four_dots(const float* left, size_t left_stride, const float* right, size_t right_stride, size_t count) {
  constexpr size_t kSums = 8;
  Floats sums[4][kSums / kLanes] = {};
  for (const float* end = left + count; left != end; left += kSums, right += kSums) {
#pragma GCC unroll 4
    for (size_t row = 0; row < 4; ++row) {
#pragma GCC unroll 2
      for (size_t at = 0; at < kSums; at += kLanes) {
        Floats& sum = sums[row][at / kLanes];
        sum = multiply_add(load(left + row * left_stride + at), load(right + row * right_stride + at), sum);
      }
    }
  }
  Four pairs[4];
#pragma GCC unroll 4
  for (size_t row = 0; row < 4; ++row) {
    Four halves[2];
    __builtin_memcpy(halves, sums[row], sizeof halves);
    pairs[row] = halves[0] + halves[1];
  }
  const auto fold = [](Four a, Four b) { return Four{a[0], a[1], b[0], b[1]} + Four{a[2], a[3], b[2], b[3]}; };
  const Four first = fold(pairs[0], pairs[1]);
  const Four second = fold(pairs[2], pairs[3]);
  return Four{first[0], first[2], second[0], second[2]} + Four{first[1], first[3], second[1], second[3]};
}

// Rows x kPanel outputs stay in registers for the whole depth.
template <size_t Rows, bool Fused>
inline void multiply_block(const Product& p, size_t row, size_t column) {
  const float* left = p.left + row * p.left_row_stride;
  const float* right = p.right + (p.right_is_packed ? column * p.depth : column);
  const size_t right_stride = p.right_is_packed ? kPanel : p.columns;
  const size_t row_stride = p.left_row_stride;
  const size_t depth_stride = p.left_depth_stride;
  const size_t columns = p.columns;
  float* out = p.out + row * columns + column;

  Floats low[Rows];
  Floats high[Rows];
#pragma GCC unroll 8
  for (size_t r = 0; r < Rows; ++r) {
    low[r] = p.bias != nullptr ? load(p.bias + column) : Floats{};
    high[r] = p.bias != nullptr ? load(p.bias + column + kLanes) : Floats{};
    if (p.accumulate) {
      low[r] += load(out + r * columns);
      high[r] += load(out + r * columns + kLanes);
    }
  }
  for (size_t k = p.depth; k > 0; --k, left += depth_stride, right += right_stride) {
    const Floats right_low = load(right);
    const Floats right_high = load(right + kLanes);
#pragma GCC unroll 8
    for (size_t r = 0; r < Rows; ++r) {
      const Floats factor = splat(left[r * row_stride]);
      low[r] = multiply_add<Fused>(factor, right_low, low[r]);
      high[r] = multiply_add<Fused>(factor, right_high, high[r]);
    }
  }
  const bool rectify = p.relu;
#pragma GCC unroll 8
  for (size_t r = 0; r < Rows; ++r) {
    store(out + r * columns, rectify ? relu(low[r]) : low[r]);
    store(out + r * columns + kLanes, rectify ? relu(high[r]) : high[r]);
  }
}

// After a ReLU about half of a row is 0. Adding those products changes no sum, so a row that has enough of them goes
// alone, and visits only its other factors.
constexpr size_t kSparseColumns = 32;
constexpr size_t kSparseRows = 64;
constexpr size_t kSparseWords = 4;

// A bit for each of at most 64 values that is not 0.
inline uint64_t nonzero_bits(const float* values, size_t count) {
  Ints lane_bits;
  for (size_t lane = 0; lane < kLanes; ++lane) lane_bits[lane] = 1 << lane;
  uint64_t bits = 0;
  size_t at = 0;
  for (; at + 32 <= count; at += 32) {
    Ints found{};
#pragma GCC unroll 8
    for (size_t i = 0; i < 32; i += kLanes) found |= (load(values + at + i) != Floats{}) & (lane_bits << i);
    uint32_t half = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) half |= static_cast<uint32_t>(found[lane]);
    bits |= uint64_t{half} << at;
  }
  for (; at < count; ++at) bits |= uint64_t{values[at] != 0} << at;
  return bits;
}

inline void multiply_sparse_row(const Product& p, const uint64_t* words, size_t row, size_t column) {
  constexpr size_t kVectors = kSparseColumns / kLanes;
  const size_t columns = p.columns;
  const size_t depth = p.depth;
  float* out = p.out + row * columns + column;
  Floats sums[kVectors];
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) {
    sums[v] = p.bias != nullptr ? load(p.bias + column + v * kLanes) : Floats{};
    if (p.accumulate) sums[v] += load(out + v * kLanes);
  }
  for (size_t first = 0; first < depth; first += 64) {
    const float* left = p.left + row * p.left_row_stride + first;
    const float* right = p.right_rows + first * columns + column;
    for (uint64_t bits = *words++; bits != 0; bits &= bits - 1) {
      const auto k = static_cast<size_t>(__builtin_ctzll(bits));
      const Floats factor = splat(left[k]);
      const float* from = right + k * columns;
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors / 2; ++v) sums[v] = multiply_add(factor, load(from + v * kLanes), sums[v]);
      // Never so. But V8 would otherwise start all the loads at once, and keep a sum in memory to make room for them.
      if (k >= depth) break;
#pragma GCC unroll 4
      for (size_t v = kVectors / 2; v < kVectors; ++v) sums[v] = multiply_add(factor, load(from + v * kLanes), sums[v]);
    }
  }
  const bool rectify = p.relu;
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) store(out + v * kLanes, rectify ? relu(sums[v]) : sums[v]);
}

// False where that would not pay.
inline bool multiply_sparse(const Product& p) {
  if (p.right_rows == nullptr || p.columns % kSparseColumns != 0) return false;
  if (p.rows > kSparseRows || p.depth > 64 * kSparseWords) return false;
  uint64_t words[kSparseRows][kSparseWords];
  size_t factors = 0;
  for (size_t row = 0; row < p.rows; ++row) {
    for (size_t first = 0; first < p.depth; first += 64) {
      const size_t rest = p.depth - first;
      words[row][first / 64] = nonzero_bits(p.left + row * p.left_row_stride + first, rest < 64 ? rest : 64);
      factors += __builtin_popcountll(words[row][first / 64]);
    }
    if (row == 3 && 5 * factors > 4 * (4 * p.depth)) return false;
  }
  for (size_t column = 0; column < p.columns; column += kSparseColumns) {
    for (size_t row = 0; row < p.rows; ++row) multiply_sparse_row(p, words[row], row, column);
  }
  return true;
}

template <bool Fused>
inline void multiply(const Product& p) {
  if (!Fused && multiply_sparse(p)) return;
  for (size_t column = 0; column < p.columns; column += kPanel) {
    size_t row = 0;
    for (; row + kBlockRows <= p.rows; row += kBlockRows) multiply_block<kBlockRows, Fused>(p, row, column);
    for (; row + 2 <= p.rows; row += 2) multiply_block<2, Fused>(p, row, column);
    if (row < p.rows) multiply_block<1, Fused>(p, row, column);
  }
}

inline void multiply_narrow(const Product& p) {
  for (size_t column = 0; column < p.columns; ++column) {
    const float* right = p.right + column * p.depth;
    const float bias = p.bias != nullptr ? p.bias[column] : 0;
    for (size_t row = 0; row < p.rows;) {
      const bool has_four = row + 4 <= p.rows;
      const Four dots =
          four_dots(p.left + row * p.left_row_stride, has_four ? p.left_row_stride : 0, right, 0, p.depth) + bias;
      p.out[row++ * p.columns + column] = dots[0];
#pragma GCC unroll 4
      for (size_t i = 1; has_four && i < 4; ++i) p.out[row++ * p.columns + column] = dots[i];
    }
  }
}

// WebAssembly has no prefetch. Reading a word of each cache line, with no work between, lets the misses overlap.
inline void fetch_rows(const float* table, const uint32_t* picks, size_t count, size_t width) {
  for (const uint32_t* end = picks + count; picks != end; ++picks) {
    const volatile float* row = table + *picks * width;
    for (size_t at = 0; at < width; at += kWidthUnit) static_cast<void>(row[at]);
  }
}

// out = start + so many messages, from the `first` on.
template <size_t Messages, bool IsLast>
inline void add_messages(const Gather& g, uint32_t first, const float* start, float* out) {
  const size_t width = g.width;
  const float* from[Messages];
  Floats weights[Messages];
#pragma GCC unroll 4
  for (size_t i = 0; i < Messages; ++i) {
    from[i] = g.table + g.sources[first + i] * width;
    weights[i] = splat(g.weights[first + i]);
  }
  for (const float* end = out + width; out != end; out += kWidthUnit, start += kWidthUnit) {
#pragma GCC unroll 4
    for (size_t at = 0; at < kWidthUnit; at += kLanes) {
      Floats sum = load(start + at);
#pragma GCC unroll 4
      for (size_t i = 0; i < Messages; ++i) sum = multiply_add(weights[i], load(from[i] + at), sum);
      store(out + at, IsLast ? relu(sum) : sum);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < Messages; ++i) from[i] += kWidthUnit;
  }
}

inline void gather(const Gather& g) {
  fetch_rows(g.table, g.sources + g.offsets[0], g.offsets[g.rows] - g.offsets[0], g.width);
  for (size_t row = 0; row < g.rows; ++row) {
    float* out = g.out + row * g.width;
    const float* start = g.bias;
    uint32_t first = g.offsets[row];
    const uint32_t end = g.offsets[row + 1];
    for (; end - first > 4; first += 3, start = out) add_messages<3, false>(g, first, start, out);
    if (end - first == 4) add_messages<4, true>(g, first, start, out);
    if (end - first == 3) add_messages<3, true>(g, first, start, out);
    if (end - first == 2) add_messages<2, true>(g, first, start, out);
    if (end - first == 1) add_messages<1, true>(g, first, start, out);
    for (size_t at = 0; end == first && at < g.width; at += kLanes) store(out + at, relu(load(start + at)));
  }
}

inline void scale_row(const float* in, float scale, float* out, size_t width) {
  const Floats factor = splat(scale);
  for (const float* end = in + width; in != end; in += kWidthUnit, out += kWidthUnit) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kWidthUnit; i += kLanes) store(out + i, load(in + i) * factor);
  }
}

// All the scales come first, as each waits long for its root and division.
inline void normalise(const float* in, float* out, size_t rows, size_t width, float epsilon) {
  constexpr size_t kRows = 64;
  float scales[kRows];
  for (size_t first = 0; first < rows; first += kRows) {
    const size_t count = rows - first < kRows ? rows - first : kRows;
    for (size_t row = 0; row < count;) {
      const bool has_four = row + 4 <= count;
      const size_t stride = has_four ? width : 0;
      const float* from = in + (first + row) * width;
      const Four means = four_dots(from, stride, from, stride, width) / static_cast<float>(width) + epsilon;
      const Four four = 1 / Four{__builtin_sqrtf(means[0]), __builtin_sqrtf(means[1]), __builtin_sqrtf(means[2]),
                                 __builtin_sqrtf(means[3])};
      if (has_four)
        __builtin_memcpy(scales + row, &four, sizeof four);
      else
        scales[row] = four[0];
      row += has_four ? 4 : 1;
    }
    for (size_t row = 0; row < count; ++row)
      scale_row(in + (first + row) * width, scales[row], out + (first + row) * width, width);
  }
}

inline void add_scaled(const float* base, const float* in, float scale, float* out, size_t count) {
  const Floats factor = splat(scale);
  for (size_t i = 0; i < count; i += kPanel) {
    store(out + i, multiply_add(factor, load(in + i), load(base + i)));
    store(out + i + kLanes, multiply_add(factor, load(in + i + kLanes), load(base + i + kLanes)));
  }
}

inline void add_picked(const float* in, const float* table, const uint32_t* picks, float* out, size_t rows,
                       size_t width) {
  fetch_rows(table, picks, rows, width);
  for (size_t row = 0; row < rows; ++row) {
    const float* from = table + picks[row] * width;
    for (const float* end = from + width; from != end; from += kWidthUnit, in += kWidthUnit, out += kWidthUnit) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kWidthUnit; i += kLanes) store(out + i, load(in + i) + load(from + i));
    }
  }
}

constexpr float kMaxExponent = 87;

// exp(x) = 2^n * exp(r) with |r| <= ln(2) / 2, by Taylor's series. |x| must be at most kMaxExponent.
inline Floats exp_of(Floats x) {
  constexpr float kRounder = 12582912;  // 1.5 * 2^23: adding it leaves the nearest integer in the low bits.
  const Floats shifted = x * 1.44269504F + kRounder;  // NOLINT(modernize-use-std-numbers)
  const Floats n = shifted - kRounder;
  const Floats r = x - n * 0.693359375F + n * 2.12194440e-4F;  // NOLINT(modernize-use-std-numbers)
  Floats series = splat(1);
#pragma GCC unroll 8
  for (int order = 7; order > 0; --order) series = multiply_add(series * (1 / static_cast<float>(order)), r, splat(1));
  return series * __builtin_bit_cast(Floats, ((__builtin_bit_cast(Ints, shifted) + 127) & 255) << 23);
}

template <class Function>
inline void map(const float* in, float* out, size_t count, Function function) {
  for (size_t i = 0; i < count; i += kLanes) {
    const bool whole = i + kLanes <= count;
    Floats x{};
    if (whole) x = load(in + i);
    if (!whole) __builtin_memcpy(&x, in + i, (count - i) * sizeof(float));
    const Floats y = function(x);
    if (whole) store(out + i, y);
    if (!whole) __builtin_memcpy(out + i, &y, (count - i) * sizeof(float));
  }
}

inline void bounded_exp(const float* in, float* out, size_t count, float bound) {
  map(in, out, count, [bound](Floats x) { return exp_of(x / (1 + (x < Floats{} ? -x : x) / bound)); });
}

inline void clamped_exp(const float* in, float* out, size_t count) {
  map(in, out, count, [](Floats x) {
    const Floats most = splat(kMaxExponent);
    const Floats y = exp_of(x > most ? most : x);
    return x < -most ? Floats{} : y;
  });
}

constexpr Kernels kernels_named(const char* name) {
  constexpr auto kFused = kLanes == 4 ? multiply<false> : multiply<true>;
  return {name,      kPanel,     multiply<false>, kFused,      multiply_narrow, gather,
          normalise, add_scaled, add_picked,      bounded_exp, clamped_exp};
}

}  // namespace
}  // namespace hlorank
