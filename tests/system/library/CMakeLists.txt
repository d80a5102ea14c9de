# test_library.py runs these, since they need a daemon or a folder of their own.
find_package(Threads REQUIRED)

foreach(name deadlines export jobs kernels names peer pipelines recovery remote reports
             streams textures)
    add_executable(library_${name} ${name}.c)
    target_include_directories(library_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(library_${name} PRIVATE Kiln::kiln PkgConfig::CMOCKA Threads::Threads)
endforeach()

find_package(Vulkan REQUIRED)
target_link_libraries(library_export PRIVATE Vulkan::Vulkan)
