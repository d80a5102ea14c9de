target_sources(engine PRIVATE
    landscape.c planet.c terrain.c terrain_normals.c terrain_picture.c)
