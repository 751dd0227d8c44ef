file(GLOB FUZZERS CONFIGURE_DEPENDS *_fuzzer.cpp)
if(NOT HLORANK_FUZZ)
  # Compiled with the tests, so that they keep compiling.
  add_library(fuzzers OBJECT ${FUZZERS})
  compile_by_folder(fuzzers)
  set_target_properties(fuzzers PROPERTIES UNITY_BUILD_UNIQUE_ID LLVMFuzzerTestOneInput)
  target_compile_options(fuzzers PRIVATE -O0)
  target_link_libraries(fuzzers PRIVATE hlorank_trainer)
  return()
endif()

# The readers alone, as the rest of the core is slow to compile with sanitizers.
find_package(ZLIB REQUIRED)
set(CORE ${PROJECT_SOURCE_DIR}/core)
file(GLOB_RECURSE READERS CONFIGURE_DEPENDS ${CORE}/base/*.cpp ${CORE}/ir/*.cpp ${CORE}/configs/*.cpp
  ${CORE}/targets/*.cpp ${CORE}/spaces/*.cpp ${CORE}/formats/*.cpp ${CORE}/compiled/*.cpp)
add_library(readers STATIC ${READERS} ${PROJECT_SOURCE_DIR}/trainer/unpack.cpp)
compile_by_folder(readers)
target_include_directories(readers PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/core)
target_include_directories(readers SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/include PRIVATE ${ZIP_INCLUDE_DIR})
target_compile_definitions(readers PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(readers PUBLIC
  -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_libraries(readers PUBLIC ZLIB::ZLIB ${ZIP_LIBRARY})

# Only model files and forecasts need these.
file(GLOB_RECURSE MODELS CONFIGURE_DEPENDS ${CORE}/features/*.cpp ${CORE}/plan/*.cpp ${CORE}/nn/*.cpp ${CORE}/model/*.cpp)
add_library(models STATIC ${MODELS})
compile_by_folder(models)
target_link_libraries(models PUBLIC readers)

foreach(source ${FUZZERS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  target_link_libraries(${name} PRIVATE readers)
endforeach()
target_link_libraries(model_fuzzer PRIVATE models)
target_link_libraries(forecast_fuzzer PRIVATE models)
