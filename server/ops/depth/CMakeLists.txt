target_sources(engine PRIVATE
    cloud.c depth.c depth_camera.c depth_source.c)
