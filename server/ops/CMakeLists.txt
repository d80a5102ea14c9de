target_sources(engine PRIVATE
    builtin.c indirect.c probe.c shader.c table.c words.c)

# Each folder may include this one, and those before it in this list.
add_subdirectory(transfer)
add_subdirectory(array)
add_subdirectory(depth)
add_subdirectory(render)
add_subdirectory(terrain)
