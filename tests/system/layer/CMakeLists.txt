# A Vulkan layer for test_driver_resets.py, which writes its manifest.
add_library(driver_reset MODULE driver_reset.c)
set_target_properties(driver_reset PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(driver_reset SYSTEM PRIVATE
                           $<TARGET_PROPERTY:PkgConfig::ENGINE,INTERFACE_INCLUDE_DIRECTORIES>)
