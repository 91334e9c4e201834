import galpi.NativeCoroutine;

/** Java resumes C++ coroutines: first one to its end, then two in turn. */
public final class Tens {
  static {
    System.loadLibrary("tens");
  }

  private static native NativeCoroutine<Integer> tens(int last);

  public static void main(String[] arguments) {
    try (NativeCoroutine<Integer> one = tens(30)) {
      while (!one.isDone()) {
        System.out.println(one.resume().map(value -> "yielded " + value).orElse("finished"));
      }
    }

    try (NativeCoroutine<Integer> a = tens(30);
        NativeCoroutine<Integer> b = tens(30)) {
      for (int round = 1; round <= 3; ++round) {
        System.out.println(
            "round " + round + ":  A -> " + a.resume().get() + "   B -> " + b.resume().get());
      }
    }
  }
}
