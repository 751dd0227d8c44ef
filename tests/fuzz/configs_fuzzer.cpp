// Configs files, for a program with an ambiguous name and a scalar tensor.
#include "tests/fuzz/check.hpp"

using namespace hlorank;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Program program = make_program(parse_module(R"(
    inner {
      x = f32[1] parameter(0)
      flat = f32[] reshape(x)
    }
    ENTRY main {
      x = f32[2,3,4] parameter(0)
      flat = f32[6,4] reshape(x)
      dot.3 = f32[6,6] dot(flat, flat), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    })"),
                                              "hlo-text");
  ConfigSet configs;
  try {
    configs = read_configs(fuzz::view(data, size), program).configs;
  } catch (const Error&) {
    return 0;
  }
  fuzz::check_configs(program, configs);
  return 0;
}
