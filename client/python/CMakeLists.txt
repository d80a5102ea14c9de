# The Python package's one binary: libkiln and its glue together. pip builds it through this file.
cmake_minimum_required(VERSION 3.22)
project(KilnPython LANGUAGES C)

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
    pkg_search_module(HAS_MSGPACK QUIET msgpack-c msgpack)
    pkg_check_modules(HAS_SODIUM QUIET libsodium)
endif()
if(NOT HAS_MSGPACK_FOUND OR NOT HAS_SODIUM_FOUND)
    message(FATAL_ERROR "Kiln's client needs pkg-config, msgpack-c and libsodium. On Debian or Ubuntu:\n"
                        "  sudo apt install gcc libc6-dev pkg-config libmsgpack-dev libsodium-dev\n")
endif()

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(KILN_SERVER OFF)
set(KILN_CLI OFF)
set(KILN_STATIC_DEPENDENCIES ON) # so that a wheel needs nothing but libc
set(root ../..)
if(EXISTS ${PROJECT_SOURCE_DIR}/source) # in a source distribution
    set(root source)
endif()
add_subdirectory(${root} kiln EXCLUDE_FROM_ALL)

find_package(Threads REQUIRED)
add_library(kiln_python MODULE dlpack.c glue.c $<TARGET_OBJECTS:kiln_objects>)
target_include_directories(kiln_python PRIVATE ${root}/client/include)
target_compile_options(kiln_python PRIVATE -Wall -Wextra)
target_link_libraries(kiln_python PRIVATE proto Threads::Threads)
# Its calls stay inside it, even in a process that has loaded another libkiln.
target_link_options(kiln_python PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs=ALL)
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME kiln)
install(TARGETS kiln_python DESTINATION kiln COMPONENT python)

# The notices of what is linked in go with it. Systems other than Debian keep them elsewhere.
foreach(package libmsgpack-c-dev libmsgpack-dev libsodium-dev)
    if(SKBUILD)
        install(FILES /usr/share/doc/${package}/copyright RENAME ${package} OPTIONAL
                DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
    endif()
endforeach()
