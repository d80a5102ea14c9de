target_sources(cli_data PRIVATE
    channels.c colmap.c exr.c exr_write.c format.c heightmap.c jpeg.c literal.c mesh.c named_file.c
    netpbm.c npy.c npz.c orientation.c output.c pcd.c ply.c ply_parse.c png.c raster.c raw.c
    table.c tiff.c)
