/* Two stackful coroutines in C, resumed in turn. Each keeps its own place in its own loop. */

#include <stdio.h>
#include <stdlib.h>

#include <galpi/coro.h>

static void count_by_tens(void* user) {
  const int count = *(const int*)user;
  for (int step = 1; step <= count; ++step) {
    int value = step * 10;
    if (galpi_coro_yield(&value) != GALPI_CORO_OK) return;
  }
}

static galpi_coro_status checked(galpi_coro_status status) {
  if (status >= 0) return status;
  fprintf(stderr, "two_coroutines: %s\n", galpi_coro_status_text(status));
  exit(EXIT_FAILURE);
}

int main(void) {
  int count = 3;
  galpi_coro* a = NULL;
  galpi_coro* b = NULL;
  checked(galpi_coro_create(&a, count_by_tens, &count, 0));
  checked(galpi_coro_create(&b, count_by_tens, &count, 0));

  for (int round = 1;; ++round) {
    void* from_a = NULL;
    void* from_b = NULL;
    checked(galpi_coro_resume(a, &from_a));
    checked(galpi_coro_resume(b, &from_b));
    if (galpi_coro_done(a) || galpi_coro_done(b)) break;
    printf("round %d:  A -> %d   B -> %d\n", round, *(int*)from_a, *(int*)from_b);
  }

  checked(galpi_coro_destroy(a));
  checked(galpi_coro_destroy(b));
  return EXIT_SUCCESS;
}
