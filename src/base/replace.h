/* A file that is being written. An earlier file of that name stays until the new one is published. */
#ifndef TL_BASE_REPLACE_H
#define TL_BASE_REPLACE_H

struct tl_output {
    int fd;
    char *target;    /* with links followed */
    char *temporary; /* NULL once published, and for a device or FIFO */
};

/* Each returns 0 or a negative errno. */
int tl_output_open(struct tl_output *output, const char *path);
int tl_output_publish(struct tl_output *output);
/* Removes the file unless it was published. */
int tl_output_close(struct tl_output *output);

#endif
