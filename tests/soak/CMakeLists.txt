add_executable(soak daemon.c main.c nuisance.c pipeline.c work.c)
target_include_directories(soak PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(soak PRIVATE Kiln::static)
