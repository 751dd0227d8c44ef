# A header-only library is searched for as usual, or named with -D<name>_INCLUDE_DIR. It is then linked into a folder of
# its own, as it may stand among native system headers, which must not reach Emscripten.
set(HEADER_LIBRARIES ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${HEADER_LIBRARIES})
function(use_header_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "${header} was not found. Run `npm install`, which sets up the toolchain, or install the "
                        "library and add its prefix to CMAKE_PREFIX_PATH, or set ${name}_INCLUDE_DIR.")
  endif()
  cmake_path(GET header PARENT_PATH folder)
  file(CREATE_LINK ${${name}_INCLUDE_DIR}/${folder} ${HEADER_LIBRARIES}/${folder} SYMBOLIC)
endfunction()
use_header_library(EIGEN3 Eigen/Core eigen3)
use_header_library(NLOHMANN_JSON nlohmann/json.hpp)

# The cold part mostly handles JSON and text. It is smaller to download, and quicker to compile, at -Os.
file(GLOB_RECURSE HOT_SOURCES CONFIGURE_DEPENDS *.cpp)
file(GLOB COLD_SOURCES CONFIGURE_DEPENDS api/*.cpp report/*.cpp formats/evidence/*.cpp formats/mlir/*.cpp
  model/model_file.cpp model/v?/model.cpp model/v2/stored.cpp)
if(EMSCRIPTEN)
  # Warm, but large.
  file(GLOB WARM_SOURCES CONFIGURE_DEPENDS spaces/*.cpp tune/*.cpp compiled/*.cpp model/*.cpp targets/*.cpp
    formats/read.cpp formats/module_choice.cpp formats/survey.cpp formats/refusals.cpp formats/configs_companion.cpp
    model/v?/explain.cpp model/v2/account.cpp model/v2/breakdown.cpp model/v2/view.cpp model/v2/written.cpp
    model/v2/net.cpp model/v2/products.cpp model/v2/tiled_problem.cpp model/v3/problem.cpp
    features/v2/signature.cpp features/v2/partition.cpp features/tiles/*.cpp ir/printer.cpp ir/async_sugar.cpp
    ir/infer_shape.cpp ir/message.cpp ir/trip_count.cpp ir/entry.cpp ir/global_shapes.cpp ir/fields.cpp ir/sharding.cpp
    ir/source.cpp ir/calls.cpp)
  list(APPEND COLD_SOURCES ${WARM_SOURCES})
  list(REMOVE_DUPLICATES COLD_SOURCES)
endif()
list(REMOVE_ITEM HOT_SOURCES ${COLD_SOURCES})
add_library(hlorank_cold OBJECT ${COLD_SOURCES})
target_compile_options(hlorank_cold PRIVATE -Os)
add_library(hlorank_core STATIC ${HOT_SOURCES} $<TARGET_OBJECTS:hlorank_cold>)

foreach(part hlorank_cold hlorank_core)
  compile_by_folder(${part})
  target_include_directories(${part} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(${part} SYSTEM PUBLIC ${HEADER_LIBRARIES})
  # A fused multiply-add rounds differently, and every build must give the same bits.
  target_compile_options(${part} PRIVATE -ffp-contract=off)
  if(NOT EMSCRIPTEN)
    # The Python module links it. Hidden symbols keep its calls as direct as in a program.
    set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  endif()
endforeach()

# The lean engine has a list of its own.
if(EMSCRIPTEN)
  set_source_files_properties(formats/formats.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# Only this file may use AVX2; the CPU is asked for it at run time.
if(NOT EMSCRIPTEN AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(nn/kernels_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(nn/kernels.cpp PROPERTIES COMPILE_DEFINITIONS HLORANK_AVX2)
endif()
