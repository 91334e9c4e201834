import galpi.NativeCoroutine;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;

public final class CoroutineTests extends Checks {
  private final BiFunction<Integer, Runnable, NativeCoroutine<Integer>> make;

  private CoroutineTests(BiFunction<Integer, Runnable, NativeCoroutine<Integer>> make) {
    this.make = make;
  }

  public static void main(String[] arguments) throws Exception {
    runTests(new CoroutineTests(Natives::stackless));
    runTests(new CoroutineTests(Natives::stackful));
  }

  public void testResumesToTheEndAndPastIt() {
    try (NativeCoroutine<Integer> tens = make.apply(2, () -> {})) {
      equal(List.of(tens.resume(), tens.resume()), List.of(Optional.of(10), Optional.of(20)));
      equal(tens.isDone(), false);
      equal(List.of(tens.resume(), tens.resume()), List.of(Optional.empty(), Optional.empty()));
      equal(tens.isDone(), true);
    }
  }

  public void testIterates() {
    List<Integer> seen = new ArrayList<>();
    Iterator<Integer> tens = make.apply(3, () -> {}).iterator();
    tens.forEachRemaining(seen::add);
    equal(seen, List.of(10, 20, 30));
    thrown(NoSuchElementException.class, tens::next);
  }

  public void testCloseUnwindsAndMayBeRepeated() {
    NativeCoroutine<Integer> tens = make.apply(3, () -> {});
    tens.resume();
    equal(Natives.live(), 1);
    tens.close();
    equal(Natives.live(), 0);
    tens.close();
    equal(tens.isDone(), true);
    thrown(IllegalStateException.class, tens::resume);
  }

  public void testCleanerFreesWhatIsNeverClosed() throws Exception {
    NativeCoroutine<Integer> tens = make.apply(3, () -> {});
    tens.resume();
    System.gc();
    equal(Natives.live(), 1);
    equal(tens.resume(), Optional.of(20));
    tens = null;
    collectUntil(() -> Natives.live() == 0);
  }

  public void testSecondThreadIsRefusedAndItsCloseWaitsForTheYield() {
    AtomicReference<NativeCoroutine<Integer>> tens = new AtomicReference<>();
    Runnable intrude =
        () -> {
          thrown(IllegalStateException.class, tens.get()::resume);
          tens.get().close();
          equal(Natives.live(), 1);
        };
    tens.set(make.apply(3, () -> CompletableFuture.runAsync(intrude).join()));
    equal(tens.get().resume(), Optional.of(10));
    equal(Natives.live(), 0);
  }

  public void testJavaExceptionComesOutAsItselfAndEndsIt() {
    RuntimeException mine = new RuntimeException();
    NativeCoroutine<Integer> tens =
        make.apply(
            3,
            () -> {
              throw mine;
            });
    same(thrown(RuntimeException.class, tens::resume), mine);
    equal(tens.isDone(), true);
    equal(tens.resume(), Optional.empty());
  }

  public void testBodyCallsJavaThatResumesAnother() {
    List<Integer> seen = new ArrayList<>();
    try (NativeCoroutine<Integer> inner = make.apply(3, () -> seen.add(0));
        NativeCoroutine<Integer> outer = make.apply(2, () -> seen.add(inner.resume().get()))) {
      outer.forEach(value -> seen.add(-value));
    }
    equal(seen, List.of(0, 10, -10, 0, 20, -20));
  }

  // On a fiber's stack, either would fail or end the JVM.
  public void testBodyCallsJavaThatCollectsAndOverflowsItsStack() {
    Runnable strain =
        () -> {
          System.gc();
          thrown(StackOverflowError.class, CoroutineTests::recurse);
        };
    try (NativeCoroutine<Integer> tens = make.apply(1, strain)) {
      equal(tens.resume(), Optional.of(10));
    }
  }

  private static int recurse() {
    return recurse() + 1;
  }
}
