#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace hlorank {

// What later levels read of the states of earlier plans. It can come to hundreds of megabytes, so it is not zeroed, and
// grows in few steps.
class KeptValues {
 public:
  explicit KeptValues(size_t most_rows) : most_rows_(most_rows) {}  // That a value is expected to have.

  // The rows of a step's value: the first `known` as they were, and room for `more`.
  float* extend(size_t step, size_t known, size_t more, size_t columns) {
    if (step >= buffers_.size()) buffers_.resize(step + 1);
    Buffer& buffer = buffers_[step];
    if (const size_t needed = known + more; needed > buffer.rows) {
      const size_t rows = needed > most_rows_ ? std::max(needed, 2 * known) : std::min(4 * needed, most_rows_);
      Buffer larger{Floats(new float[rows * columns]), rows};
      std::copy_n(buffer.floats.get(), known * columns, larger.floats.get());
      buffer = std::move(larger);
    }
    return buffer.floats.get();
  }

 private:
  using Floats = std::unique_ptr<float[]>;  // NOLINT(*-avoid-c-arrays)

  struct Buffer {
    Floats floats;
    size_t rows = 0;
  };

  size_t most_rows_;
  std::vector<Buffer> buffers_;  // By step.
};

}  // namespace hlorank
