# Man pages, shell completions and the Debian packages.
find_program(KILN_PYTHON python3 PATHS /usr/bin)

# Makes and installs the pages of `subject` from `source`, which is its program or its header.
function(add_manual subject source component)
    if(NOT KILN_PYTHON OR CMAKE_CROSSCOMPILING)
        message(STATUS "Leaving out the man pages of ${subject}: they need python3 and a native build")
        return()
    endif()
    add_custom_command(OUTPUT ${subject}.made
        COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/manual.py ${subject} ${source}
                man/${subject} ${PROJECT_VERSION}
        COMMAND ${CMAKE_COMMAND} -E touch ${subject}.made
        DEPENDS manual.py ${source} COMMENT "Writing the man pages of ${subject}" VERBATIM)
    add_custom_target(manual_${subject} ALL DEPENDS ${subject}.made)
    install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man/${subject}/ TYPE MAN OPTIONAL
            COMPONENT ${component})
endfunction()

set(CPACK_COMPONENTS_ALL runtime development)
add_manual(libkiln ${PROJECT_SOURCE_DIR}/client/include/kiln/kiln.h development)

if(KILN_CLI)
    list(APPEND CPACK_COMPONENTS_ALL cli)
    add_manual(kiln $<TARGET_FILE:kiln> cli)
    install(FILES completions/kiln.bash RENAME kiln COMPONENT cli
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install(FILES completions/kiln.fish COMPONENT cli
            DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
    # Debian's zsh looks in site-functions only below /usr/local.
    set(zsh_folder site-functions)
    if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
        set(zsh_folder vendor-completions)
    endif()
    install(FILES completions/_kiln DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder}
            COMPONENT cli)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
            DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kiln COMPONENT cli)
    install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kiln
            COMPONENT cli)
    # The manual links to the C examples and the header.
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/examples ${PROJECT_SOURCE_DIR}/client/include
            DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kiln/client COMPONENT cli
            FILES_MATCHING PATTERN *.[ch])
endif()

if(KILN_SERVER)
    list(APPEND CPACK_COMPONENTS_ALL daemon)
    add_manual(kilnd $<TARGET_FILE:kilnd> daemon)
    # kilnd links these statically, so their notices go with it. Other systems keep them elsewhere.
    foreach(package libshaderc-dev glslang-dev spirv-tools)
        string(REGEX REPLACE "^lib|-dev$" "" name ${package})
        install(FILES /usr/share/doc/${package}/copyright RENAME copyright.${name} OPTIONAL
                DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kilnd COMPONENT daemon)
    endforeach()
    # Those only point to the text of this licence, which must go with the program too.
    install(FILES /usr/share/common-licenses/Apache-2.0 OPTIONAL
            DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kilnd COMPONENT daemon)
endif()

include(Debian.cmake)
