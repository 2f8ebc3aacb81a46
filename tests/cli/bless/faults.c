/* Preloaded by faults.rs. It makes the Nth call that changes a file go wrong, in the way that FAULT names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int calls;

/* Whether the call should fail for want of space. */
static int step(void) {
    int left = atoi(getenv("FAULT_AT")) - __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
    const char *fault = getenv("FAULT");
    if (left == 0 && !strcmp(fault, "kill")) kill(getpid(), SIGKILL);
    if (left == 0 && !strcmp(fault, "interrupt")) {
        kill(getpid(), SIGINT);
        usleep(50000);
    }
    return left <= 0 && !strcmp(fault, "full");
}

ssize_t write(int fd, const void *bytes, size_t size) {
    struct stat file;
    if (!fstat(fd, &file) && S_ISREG(file.st_mode) && step()) return errno = ENOSPC, -1;
    return ((ssize_t (*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write"))(fd, bytes, size);
}

/* Each rename follows one of these. */
int fdatasync(int fd) {
    step();
    return 0;
}

int fsync(int fd) {
    return fdatasync(fd);
}

int unlink(const char *path) {
    step();
    return ((int (*)(const char *))dlsym(RTLD_NEXT, "unlink"))(path);
}
