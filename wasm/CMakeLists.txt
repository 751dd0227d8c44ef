file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS binding/*.cpp)
add_library(hlorank_binding OBJECT ${BINDING_SOURCES})
target_compile_options(hlorank_binding PRIVATE -Oz)
target_link_libraries(hlorank_binding PUBLIC hlorank_core)
compile_by_folder(hlorank_binding)

# A standalone module with no generated JavaScript: src/engine/core.ts is the whole loader, so it suits any bundler and
# a strict content security policy. With the stack first in memory, overflowing it traps.
add_executable(hlorank lean/formats.cpp)
add_executable(hlorank-full)
foreach(engine hlorank hlorank-full)
  set_target_properties(${engine} PROPERTIES SUFFIX .wasm)
  target_link_libraries(${engine} PRIVATE hlorank_binding)
  target_link_options(${engine} PRIVATE
    --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=16MB -sMAXIMUM_MEMORY=4GB
    -sSTACK_SIZE=4MB -Wl,--stack-first)
endforeach()
# A browser waits for the lean one to download.
target_link_options(hlorank PRIVATE -Oz)
target_link_options(hlorank-full PRIVATE -O3)
