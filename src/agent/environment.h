/* The two variables that bring the agent into a program: hidden from it, and passed on to whatever it
 * executes. */
#ifndef TL_AGENT_ENVIRONMENT_H
#define TL_AGENT_ENVIRONMENT_H

/* Takes them out of the array that the kernel made. Returns the arena's id, or -1 if there is none. */
int tl_environment_hide(char **environment);

struct tl_exec {
    int directory;
    const char *path;
    char *const *arguments, *const *environment;
    int flags;
};

/* Does as execveat, with the variables added, and returns its negative errno. Returns 0 at once if this exec
 * is none of our business. Safe in a vfork child. */
int tl_environment_exec(const struct tl_exec *exec);

#endif
