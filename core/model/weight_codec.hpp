#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "nn/steps.hpp"

// In 8 bits, each column of a matrix is a signed exponent and then a signed byte per row. Vectors stay 32-bit floats.

namespace hlorank {

// Makes the weights fit in 8 bits, so that their model file is a quarter of the size.
void round_to_8_bits(Weights& weights);

std::string encode_floats(const Weights& weights);
std::optional<std::string> encode_8_bits(const Weights& weights);  // Null where that would lose anything.

// False if `bytes` has the wrong length.
bool decode_weights(std::string_view bytes, bool is_8_bits, Weights& weights);

}  // namespace hlorank
