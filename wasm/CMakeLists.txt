# A standalone module with no generated JavaScript: src/engine/core.ts is the whole loader, so it suits any bundler and
# a strict content security policy.
file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS binding/*.cpp)
add_executable(hlorank_wasm ${BINDING_SOURCES})
set_target_properties(hlorank_wasm PROPERTIES OUTPUT_NAME hlorank SUFFIX .wasm)
target_compile_options(hlorank_wasm PRIVATE -Os)
target_link_libraries(hlorank_wasm PRIVATE hlorank_core)
target_link_options(hlorank_wasm PRIVATE
  --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=4MB
  -sINITIAL_MEMORY=16MB)
