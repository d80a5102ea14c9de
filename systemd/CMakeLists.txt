install(FILES kilnd.socket kilnd@.socket DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME kiln.conf)

# The services hold absolute paths, and `cmake --install --prefix` can still change those.
configure_file(install.cmake.in install.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install.cmake)
