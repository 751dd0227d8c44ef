// The allocator aligns to 8 bytes, which would make a quarter of the kernels' vectors straddle two cache lines.

#ifdef __wasm__

#include <malloc.h>

#include <cstddef>
#include <cstdlib>
#include <new>

void* operator new(size_t size) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kLeastAligned = 4096;
  void* const memory = size < kLeastAligned ? std::malloc(size) : memalign(kCacheLine, size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

#endif
