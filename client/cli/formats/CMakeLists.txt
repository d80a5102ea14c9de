target_sources(cli_data PRIVATE named_file.c
    cells.c channels.c exr.c format.c heightmap.c jpeg.c literal.c mesh.c netpbm.c npy.c output.c
    ply.c png.c raster.c raw.c sheet.c sheet_headings.c table.c tiff.c)
