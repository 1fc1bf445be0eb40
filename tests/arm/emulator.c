/* Starts QEMU with a chosen processor, since binfmt_misc passes no options.
 *
 * The Neoverse N1 is a common server's. QEMU's default has pointer authentication and SVE, which
 * are far slower to emulate. The kernel gives us our own name, the program's path, and its argv. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **given) {
    char *start[] = {QEMU, "-cpu", "neoverse-n1", "-0", given[2], "--", given[1]};
    char *command[sizeof start / sizeof *start + count - 2];
    memcpy(command, start, sizeof start);
    memcpy(command + sizeof start / sizeof *start, given + 3, (count - 2) * sizeof *given);
    execv(QEMU, command);
    perror(QEMU);
    return 127;
}
