/* A Linux flight program that counts its boots in a file, and then sleeps. */

#include <stdio.h>
#include <unistd.h>

int main(void) {
  FILE* boots = fopen("boots", "a");
  if (boots == NULL || fputc('x', boots) == EOF || fflush(boots) != 0) {
    return 1;
  }
  printf("boot %ld\n", ftell(boots));
  fflush(stdout);
  return pause();
}
