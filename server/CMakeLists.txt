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
