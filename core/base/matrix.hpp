#pragma once

#include <cstddef>
#include <vector>

namespace hlorank {

// Row-major.
template <class T>
struct MatrixOf {
  size_t rows = 0;
  size_t columns = 0;
  std::vector<T> values;

  MatrixOf() = default;
  MatrixOf(size_t row_count, size_t column_count) : rows(row_count), columns(column_count), values(rows * columns) {}

  T* row(size_t index) { return values.data() + index * columns; }
  const T* row(size_t index) const { return values.data() + index * columns; }
};

using Matrix = MatrixOf<float>;

// One row per config. In double, since configs can differ by a millionth of a large graph's sum.
using Sums = MatrixOf<double>;

}  // namespace hlorank
