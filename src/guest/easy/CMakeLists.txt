tickline_embed(blocks.c control.c descriptors.c thread.c)
