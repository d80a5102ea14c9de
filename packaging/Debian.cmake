# Has CPack make a .deb of each component. dpkg-shlibdeps adds the libraries that each one links.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Kiln developers")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libkiln1)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The C library that runs compute jobs on a Kiln daemon.")
file(CONFIGURE OUTPUT shlibs CONTENT "libkiln 1 libkiln1 (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libkiln-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
    "The header, static library, pkg-config file and CMake package of libkiln.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
    "libkiln1 (= ${PROJECT_VERSION}), libmsgpack-c-dev | libmsgpack-dev, libsodium-dev")

set(CPACK_DEBIAN_CLI_PACKAGE_NAME kiln)
set(CPACK_DEBIAN_CLI_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_CLI_DESCRIPTION
    "The kiln command, which runs compute jobs on a Kiln daemon here or on another machine.")
set(CPACK_DEBIAN_CLI_PACKAGE_SUGGESTS kilnd)

set(CPACK_DEBIAN_DAEMON_PACKAGE_NAME kilnd)
set(CPACK_DEBIAN_DAEMON_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_DAEMON_DESCRIPTION
    "The daemon that owns a GPU through Vulkan and runs other programs' jobs, as a systemd service.")
set(CPACK_DEBIAN_DAEMON_PACKAGE_DEPENDS
    "mesa-vulkan-drivers | vulkan-icd, init-system-helpers, systemd | systemd-sysusers")
set(CPACK_DEBIAN_DAEMON_PACKAGE_RECOMMENDS kiln)
foreach(file conffiles postinst postrm prerm)
    list(APPEND CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/${file})
endforeach()

include(CPack)
