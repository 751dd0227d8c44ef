#include "model/weight_codec.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace hlorank {
namespace {

constexpr float kLargest = 127;

void append_floats(std::string& bytes, const float* values, size_t count) {
  bytes.resize(bytes.size() + count * sizeof(float));
  std::memcpy(bytes.data() + bytes.size() - count * sizeof(float), values, count * sizeof(float));
}

// The scales are powers of two, so rounding twice changes nothing.
std::string rounded_bytes(const Weights& weights) {
  std::string bytes;
  for (const Parameter& parameter : weights.parameters) {
    const float* values = weights.values.data() + parameter.offset;
    if (parameter.rows == 1) append_floats(bytes, values, parameter.columns);
    for (size_t column = 0; parameter.rows > 1 && column < parameter.columns; ++column) {
      float top = 0;
      for (size_t at = column; at < parameter.size(); at += parameter.columns)
        top = std::max(top, std::abs(values[at]));
      int exponent = -40;
      while (exponent < 100 && std::ldexp(kLargest, exponent) < top) ++exponent;
      bytes.push_back(static_cast<char>(exponent));
      for (size_t at = column; at < parameter.size(); at += parameter.columns) {
        bytes.push_back(static_cast<char>(std::lround(std::ldexp(values[at], -exponent))));
      }
    }
  }
  return bytes;
}

}  // namespace

void round_to_8_bits(Weights& weights) { decode_weights(rounded_bytes(weights), true, weights); }

std::string encode_floats(const Weights& weights) {
  std::string bytes;
  append_floats(bytes, weights.values.data(), weights.values.size());
  return bytes;
}

std::optional<std::string> encode_8_bits(const Weights& weights) {
  std::string bytes = rounded_bytes(weights);
  Weights decoded = weights;
  if (!decode_weights(bytes, true, decoded) || decoded.values != weights.values) return std::nullopt;
  return bytes;
}

bool decode_weights(std::string_view bytes, bool is_8_bits, Weights& weights) {
  for (const Parameter& parameter : weights.parameters) {
    const bool as_floats = !is_8_bits || parameter.rows == 1;
    const size_t length = as_floats ? parameter.size() * sizeof(float) : parameter.size() + parameter.columns;
    if (bytes.size() < length) return false;
    float* values = weights.values.data() + parameter.offset;
    if (as_floats) std::memcpy(values, bytes.data(), length);
    for (size_t column = 0, next = 0; !as_floats && column < parameter.columns; ++column) {
      const float scale = std::ldexp(1.0F, static_cast<int8_t>(bytes[next++]));
      for (size_t at = column; at < parameter.size(); at += parameter.columns) {
        values[at] = scale * static_cast<float>(static_cast<int8_t>(bytes[next++]));
      }
    }
    bytes.remove_prefix(length);
  }
  return bytes.empty();
}

}  // namespace hlorank
