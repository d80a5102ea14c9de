# Installs libkiln with its header, and the files by which pkg-config and find_package find it.
# Both hold relative paths, so an installed tree can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kiln)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE KILN_PC_TO_PREFIX)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE KILN_PREFIX_TO_INCLUDE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/kiln.pc.in kiln.pc @ONLY)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/KilnConfig.cmake.in KilnConfig.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS kiln_shared kiln_static EXPORT KilnTargets
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development)
install(EXPORT KilnTargets NAMESPACE Kiln:: DESTINATION ${package_folder} COMPONENT development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/include/kiln TYPE INCLUDE COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/KilnConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/KilnConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)

# The component "library" stands for both of those.
install(CODE "foreach(CMAKE_INSTALL_COMPONENT runtime development)
                  include(\"${CMAKE_CURRENT_BINARY_DIR}/cmake_install.cmake\")
              endforeach()"
        COMPONENT library EXCLUDE_FROM_ALL)
