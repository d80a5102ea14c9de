# Provides Slang, the HLSL compiler, as lib/kiln/libslang-compiler.so. Debian does not have it, so
# it comes out of the wheel that Slang's makers publish, pinned by its hash.
set(KILN_SLANG "" CACHE FILEPATH "A libslang-compiler.so to use instead of downloading one")

set(slang_wheel slangtorch==1.3.22)
set(slang_sha256 7755f2f53509ebbd65839dcd8a104e7105aeaf3e3600aea9385c2bec9beb2eaa)
set(slang_file slangtorch/bin/libslang-compiler.so.0.2026.14.1)

# Leaves the wheel's files in `folder`, whole or not at all.
function(download_slang folder)
    find_program(KILN_PYTHON python3 PATHS /usr/bin REQUIRED)
    message(STATUS "Downloading ${slang_wheel}")
    set(work ${folder}.part)
    file(REMOVE_RECURSE ${work})
    file(WRITE ${work}/requirements.txt "${slang_wheel} --hash=sha256:${slang_sha256}\n")
    execute_process(
        COMMAND ${KILN_PYTHON} -m pip download --quiet --no-deps --only-binary :all:
                --platform manylinux_2_27_x86_64 --require-hashes -r requirements.txt
        WORKING_DIRECTORY ${work} RESULT_VARIABLE failed)
    if(failed)
        message(FATAL_ERROR "pip could not download ${slang_wheel}. Install pip, or set "
                            "KILN_SLANG to the libslang-compiler.so of Slang 2026.14.1.")
    endif()
    file(GLOB wheel ${work}/*.whl)
    file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${work} PATTERNS ${slang_file} */LICENSE)
    file(REMOVE ${wheel})
    file(RENAME ${work} ${folder})
endfunction()

set(slang_library ${KILN_SLANG})
if(NOT slang_library)
    if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
        message(FATAL_ERROR "The pinned Slang is for x86-64. Set KILN_SLANG to the "
                            "libslang-compiler.so of Slang 2026.14.1 for this processor.")
    endif()
    # All of a user's build folders share one download.
    set(cache ${PROJECT_BINARY_DIR}/downloads)
    if(DEFINED ENV{XDG_CACHE_HOME})
        set(cache $ENV{XDG_CACHE_HOME}/kiln)
    elseif(IS_DIRECTORY "$ENV{HOME}")
        set(cache $ENV{HOME}/.cache/kiln)
    endif()
    set(slang_folder ${cache}/slang-${slang_sha256})
    file(LOCK ${cache}/slang.lock GUARD FILE)
    if(NOT EXISTS ${slang_folder})
        download_slang(${slang_folder})
    endif()
    set(slang_library ${slang_folder}/${slang_file})
    file(GLOB slang_licence ${slang_folder}/*.dist-info/licenses/LICENSE)
    install(FILES ${slang_licence} DESTINATION lib/kiln RENAME LICENSE.slang)
endif()

configure_file(${slang_library} ${PROJECT_BINARY_DIR}/lib/kiln/libslang-compiler.so COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/kiln/libslang-compiler.so DESTINATION lib/kiln)
