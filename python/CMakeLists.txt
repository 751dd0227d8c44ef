nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN hlorank binding/module.cpp)
find_package(Threads REQUIRED)
target_link_libraries(_core PRIVATE hlorank_core Threads::Threads)

# JAX may already have loaded an older C++ library than the compiler's. Not every system has the static one.
include(CheckLinkerFlag)
set(OWN_RUNTIME -static-libstdc++ LINKER:--exclude-libs,ALL)
check_linker_flag(CXX "${OWN_RUNTIME}" HAS_OWN_RUNTIME)
if(HAS_OWN_RUNTIME)
  target_link_options(_core PRIVATE ${OWN_RUNTIME})
endif()

# What the package has beside its Python files. The same rules fill a wheel and, for the tests, python/hlorank.
file(GLOB MODELS CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.hlorank ${PROJECT_SOURCE_DIR}/models/*.md)
install(TARGETS _core LIBRARY DESTINATION hlorank COMPONENT python)
install(FILES ${MODELS} DESTINATION hlorank/assets COMPONENT python)
# Only a built checkout has the notebook's view.
install(FILES ${PROJECT_SOURCE_DIR}/dist/report-view.js ${PROJECT_SOURCE_DIR}/dist/NOTICES.txt
        DESTINATION hlorank/assets COMPONENT python OPTIONAL)
