target_sources(compile PRIVATE hlsl.c)
foreach(folder preprocess emit values intrinsics parse)
    add_subdirectory(${folder})
endforeach()
