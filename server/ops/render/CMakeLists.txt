target_sources(engine PRIVATE
    camera.c cubes.c draw.c wave.c)
