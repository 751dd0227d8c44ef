file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS binding/*.cpp)
add_library(hlorank_binding OBJECT ${BINDING_SOURCES})
target_compile_options(hlorank_binding PRIVATE -Os)
target_link_libraries(hlorank_binding PUBLIC hlorank_core)

# These halve the time to compile, which `npm install` from a git URL has to wait for.
target_precompile_headers(hlorank_core PRIVATE
  <algorithm> <array> <cmath> <map> <memory> <numeric> <optional> <span> <stdexcept> <string> <unordered_map> <vector>)
target_precompile_headers(hlorank_binding PRIVATE <nlohmann/json.hpp>)

# A standalone module with no generated JavaScript: src/engine/core.ts is the whole loader, so it suits any bundler and
# a strict content security policy. With the stack first in memory, overflowing it traps.
function(add_module name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES SUFFIX .wasm)
  target_link_libraries(${name} PRIVATE hlorank_binding)
  target_link_options(${name} PRIVATE
    --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=16MB -sMAXIMUM_MEMORY=4GB
    -sSTACK_SIZE=4MB -Wl,--stack-first)
endfunction()

add_module(hlorank)

# Its own copy of the kernels is linked ahead of the library's, which is then left out.
add_module(hlorank-relaxed ${PROJECT_SOURCE_DIR}/core/nn/kernels.cpp)
target_compile_options(hlorank-relaxed PRIVATE -mrelaxed-simd)
target_link_options(hlorank-relaxed PRIVATE -mrelaxed-simd)
