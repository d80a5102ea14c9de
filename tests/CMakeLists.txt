pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Builds NAME.c into the cmocka program unit_NAME, linked with the other arguments, for ctest.
function(add_unit_test name)
    add_executable(unit_${name} ${name}.c)
    target_link_libraries(unit_${name} PRIVATE PkgConfig::CMOCKA ${ARGN})
    target_include_directories(unit_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    add_test(NAME ${name} COMMAND unit_${name})
endfunction()

add_subdirectory(unit/proto)
add_subdirectory(unit/server)
add_subdirectory(unit/compile)
add_subdirectory(unit/cli)
add_subdirectory(system/layer)
add_subdirectory(system/library)
add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(soak soak.dir) # the program has the plain name
