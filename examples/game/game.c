/* A game loop with one stutter in it, for docs/zones.md. `./game FILE` records itself to FILE. */
#include <tickline/tickline.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 120, FRAMES_A_LEVEL = 80, FRAMES_A_SOUND = 10, MAX_ENEMIES = 400 };

static struct enemy { float place, speed; } enemies[MAX_ENEMIES];
static int enemy_count;

static tickline_task sounds[FRAMES / FRAMES_A_SOUND];
static sem_t sounds_wanted;

static void *play_sounds(void *unused) {
    TL_THREAD_NAME("audio");
    for (size_t i = 0; i < sizeof sounds / sizeof *sounds; i++) {
        sem_wait(&sounds_wanted);
        TL_ZONE("mix");
        usleep(500);
        TL_TASK_END(&sounds[i]);
    }
    return unused;
}

static void want_sound(tickline_task *sound) {
    TL_TASK_BEGIN(sound, "sound");
    sem_post(&sounds_wanted);
}

/* The stutter: the loop waits for a slow disk. */
static void enter_level(int level) {
    TL_ZONE_COLOUR("read level", 0xffe53935);
    TL_VALUE("level", level);
    TL_MESSAGE("the next level is not in the cache");
    usleep(40000);
    enemy_count = 0;
}

static void spawn(void) {
    TL_INSTANT("spawn");
    enemies[enemy_count] = (struct enemy){.speed = (float)(1 + enemy_count % 7)};
    enemy_count++;
}

static void move_enemies(void) {
    TL_ZONE("physics");
    for (struct enemy *enemy = enemies; enemy < enemies + enemy_count; enemy++) {
        for (const struct enemy *other = enemies; other < enemy; other++)
            if (other->place == enemy->place) enemy->speed = -enemy->speed;
        enemy->place += enemy->speed;
    }
}

static void update(int frame) {
    TL_FUNCTION();
    if (frame == FRAMES_A_LEVEL) enter_level(2);
    if (frame % FRAMES_A_SOUND == 0) want_sound(&sounds[frame / FRAMES_A_SOUND]);
    for (int i = 0; i < MAX_ENEMIES / FRAMES_A_LEVEL; i++) spawn();
    move_enemies();
    TL_COUNTER("enemies", enemy_count);
}

static void render(void) {
    TL_FUNCTION();
    TL_VALUE("camera", enemies[0].place);
    usleep(2000);
}

int main(int argc, char **argv) {
    const char *capture = argc > 1 ? argv[1] : NULL;
    if (capture) tickline_set_enabled(true);
    TL_THREAD_NAME("main");
    pthread_t audio;
    if (sem_init(&sounds_wanted, 0, 0) || pthread_create(&audio, NULL, play_sounds, NULL)) return 1;

    TL_FRAME_MARK();
    for (int frame = 0; frame < FRAMES; frame++) {
        update(frame);
        render();
        TL_FRAME_MARK();
    }
    pthread_join(audio, NULL);
    printf("worst frame: %.1f ms\n",
           (double)tickline_ticks_to_ns(tickline_frame_time(TICKLINE_FRAME_MAX)) / 1e6);

    int error = capture ? tickline_dump(capture) : 0;
    if (error) fprintf(stderr, "cannot write %s: %s\n", capture, strerror(-error));
    return error != 0;
}
