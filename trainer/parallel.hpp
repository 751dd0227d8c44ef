#pragma once

#include <cstddef>
#include <functional>

namespace hlorank {

// The cores that this process may run on.
size_t available_cores();

// Calls `task` for each index below `count`. If tasks throw, one of the exceptions is thrown here.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task);

}  // namespace hlorank
