find_package(Threads REQUIRED)
pkg_check_modules(ENGINE REQUIRED IMPORTED_TARGET GLOBAL vulkan>=1.3 libuv libsodium)
pkg_check_modules(SERVICE REQUIRED IMPORTED_TARGET libsystemd inih)

add_subdirectory(spirv)
add_subdirectory(compile)

# Each folder is a layer, and includes only those before it: see docs/architecture.md.
set(sources)
foreach(layer base gpu store resource job debug ops schedule named net session monitor)
    file(GLOB_RECURSE layer_sources CONFIGURE_DEPENDS ${layer}/*.c)
    list(APPEND sources ${layer_sources})
endforeach()
add_library(engine STATIC ${sources})
target_link_libraries(engine PUBLIC proto PkgConfig::ENGINE Threads::Threads PRIVATE compile shaders)

file(GLOB sources CONFIGURE_DEPENDS daemon/*.c)
add_executable(kilnd ${sources})
target_link_libraries(kilnd PRIVATE engine compile PkgConfig::SERVICE)
install(TARGETS kilnd)

# A small job passes through some forty short functions in as many files, and inlining them saves a
# fifth of its cost. The objects keep their machine code too, for tests that replace functions.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT KILN_SANITIZE)
    target_compile_options(engine PRIVATE -flto -ffat-lto-objects)
    target_link_options(engine INTERFACE $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,kilnd>,-flto=auto,-fno-lto>)
    target_compile_options(kilnd PRIVATE -flto)
endif()
