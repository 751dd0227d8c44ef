// Model files. Few changes pass a file's checksum, so the input is a file without it.
#include "base/hash.hpp"
#include "model/model_file.hpp"
#include "tests/fuzz/check.hpp"

using namespace hlorank;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string bytes(fuzz::view(data, size));
  const uint64_t checksum = fnv1a(bytes);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  try {
    read_model(bytes);
  } catch (const Error& error) {
    fuzz::require(error.code() == ErrorCode::kInvalidModel, error.what());
  }
  return 0;
}
