/* Looks at the program that an exec is about to run. Only one that gets the agent can hide our variables. */
#ifndef TL_GUEST_AGENT_EXEC_NEXT_PROGRAM_H
#define TL_GUEST_AGENT_EXEC_NEXT_PROGRAM_H

struct tl_exec {
    int directory;
    const char *path;
    char *const *arguments, *const *environment;
    int flags;
};

enum tl_next_program {
    TL_NEXT_LOADS_AGENT, /* as far as can be told */
    TL_NEXT_HAS_ZONES,   /* it would not load the agent, but has libtickline */
    TL_NEXT_STATIC_GO,   /* it would not either, but would pass the variables on */
    TL_NEXT_OUT_OF_REACH,
    TL_NEXT_NONE, /* there is no such file, or the loader is just to describe one */
};

/* Safe in a vfork child, and takes little stack. */
enum tl_next_program tl_next_program_of(const struct tl_exec *exec);

#endif
