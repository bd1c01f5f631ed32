// libtickline has a function named `serve` too.
#include <tickline/tickline.h>

__attribute__((noipa)) int serve(int request) {
    TL_ZONE("request");
    return request + 1;
}

int main(void) {
    return serve(serve(serve(0))) - 3;
}
