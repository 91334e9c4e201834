import galpi.NativeCall;
import galpi.NativeCoroutine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Needs JDK 21 to run, but is compiled for 17. */
public final class VirtualThreadTest extends Checks {
  public static void main(String[] arguments) throws Exception {
    ExecutorService threads =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    List<Future<Integer>> sums = new ArrayList<>();
    for (int thread = 0; thread < 200; ++thread) {
      sums.add(threads.submit(VirtualThreadTest::work));
    }
    for (Future<Integer> sum : sums) {
      equal(sum.get(), 10 * 50 * 51 / 2);
    }
    until(() -> Natives.live() == 0);
  }

  // Each wait lets the thread move to another carrier between two resumes.
  private static int work() throws Exception {
    equal(Thread.class.getMethod("isVirtual").invoke(Thread.currentThread()), true);
    Thread self = Thread.currentThread();
    int sum = 0;
    try (NativeCoroutine<Integer> tens =
        Natives.stackful(50, () -> same(Thread.currentThread(), self))) {
      for (int value : tens) {
        sum += value;
        equal(NativeCall.<String>future(call -> Natives.greet("you", call)).get(), "hello you");
      }
    }
    NativeCall.<Integer>future(
            call -> Natives.awaitInt(new CompletableFuture<>(), call))
        .cancel(true);
    return sum;
  }
}
