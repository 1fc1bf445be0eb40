/* An environment's bin/python.
 *
 * Python looks for pyvenv.cfg beside the path that it was started with, and resolves no link. As a
 * link to the base interpreter, bin/python would have no packages when started through a Nix profile.
 * This program starts the base interpreter under the environment's own path, however it was reached.
 * venv.nix defines both paths.
 */
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argc;
    argv[0] = ENVIRONMENT_PYTHON;
    execv(BASE_PYTHON, argv);
    perror(BASE_PYTHON);
    return 127;
}
