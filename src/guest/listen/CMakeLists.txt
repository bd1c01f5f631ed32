tickline_embed(connection.c listener.c prof_dump.c requests.c server.c switch_log.c
    FROM tl_capture_objects tl_capture_core tl_prof_export_objects)
