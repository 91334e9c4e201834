#include "prelude.hpp"

Task f(int label, int promise) {
  int frame = 1, run = 2, resume = 3, Frame = 4, scratch = 5, awaiter1 = 6, handle = 7;
finish:
  co_await tick();
  if (++frame == 2) goto finish;
  co_return label + promise + frame + run + resume + Frame + scratch + awaiter1 + handle;
}

int main() {
  drive([] { return f(1, 2); });
}
