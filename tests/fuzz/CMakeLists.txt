# campaign.py builds these with libFuzzer. Any other build of the tests only compiles them, so
# that they keep up with the code that they call.
option(KILN_FUZZ "Link the fuzz targets; tests/fuzz/campaign.py sets this, and the flags for it" OFF)

# Calls to the functions under REPLACES go to stand-ins in the target: see fuzz.h.
function(add_fuzz_target name)
    cmake_parse_arguments(PARSE_ARGV 1 fuzz "" "" "SOURCES;LIBRARIES;REPLACES")
    if(KILN_FUZZ)
        add_executable(fuzz_${name} ${name}.c ${fuzz_SOURCES})
        list(TRANSFORM fuzz_REPLACES PREPEND LINKER:--wrap=)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${fuzz_REPLACES})
    else()
        add_library(fuzz_${name} OBJECT ${name}.c ${fuzz_SOURCES})
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ${fuzz_LIBRARIES})
endfunction()

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
set(client ${PROJECT_SOURCE_DIR}/client)

add_fuzz_target(frame LIBRARIES proto)
add_fuzz_target(store LIBRARIES engine REPLACES fsync)
add_fuzz_target(channel LIBRARIES proto)
add_fuzz_target(ring LIBRARIES engine)
add_fuzz_target(job SOURCES job_mutator.c LIBRARIES engine
                REPLACES render_target_require shader_launch shader_launch_indirect)
add_fuzz_target(hlsl SOURCES compile.c ${client}/lib/shader/include_scan.c LIBRARIES compile
                REPLACES target_has)
add_fuzz_target(spirv SOURCES compile.c LIBRARIES compile REPLACES target_has)
add_fuzz_target(files SOURCES ${client}/cli/jobfile/document.c LIBRARIES cli_data PkgConfig::JANSSON
                REPLACES diagnostic_print)
