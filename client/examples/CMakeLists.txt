set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

foreach(example first frame_loop)
    add_executable(example_${example} ${example}.c)
    target_link_libraries(example_${example} PRIVATE Kiln::kiln m)
    set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example})
endforeach()
