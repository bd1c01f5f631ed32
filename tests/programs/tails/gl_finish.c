// Times glFinish by its own clock. glvnd and Mesa reach the driver through stubs that have no symbols.
// build: -lEGL -lGLESv2
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <stdio.h>
#include <time.h>
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
int main(void) {
    EGLDisplay d = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, 0, 0);
    if (!eglInitialize(d, 0, 0)) return 77;
    EGLint a[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    eglMakeCurrent(d, 0, 0, eglCreateContext(d, 0, 0, a));
    GLuint fb, rb;
    glGenFramebuffers(1, &fb);
    glGenRenderbuffers(1, &rb);
    glBindRenderbuffer(GL_RENDERBUFFER, rb);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 256, 256);
    glBindFramebuffer(GL_FRAMEBUFFER, fb);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, rb);
    double s = 0;
    for (int i = 0; i < 100; i++) {
        glClear(GL_COLOR_BUFFER_BIT);
        double t = now();
        glFinish();
        s += now() - t;
    }
    printf("%f\n", s);
}
