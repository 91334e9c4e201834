import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.ObjectName;

/** Assertions, and a runner. A wait has no limit of its own: ctest ends a test that hangs. */
public class Checks {
  public interface Action {
    void run() throws Exception;
  }

  /** Runs each method test..., after which no tracked native object may be left. */
  public static void runTests(Object suite) throws Exception {
    List<Method> tests =
        Arrays.stream(suite.getClass().getMethods())
            .filter(method -> method.getName().startsWith("test"))
            .sorted(Comparator.comparing(Method::getName))
            .toList();
    check(!tests.isEmpty(), "there are tests");
    for (Method test : tests) {
      System.out.println(test.getName());
      try {
        test.invoke(suite);
      } catch (InvocationTargetException failure) {
        throw new AssertionError(test.getName(), failure.getCause());
      }
      collectUntil(() -> Natives.live() == 0);
    }
  }

  public static void check(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError("not true: " + what);
    }
  }

  public static void equal(Object actual, Object expected) {
    check(Objects.deepEquals(actual, expected), actual + " equals " + expected);
  }

  public static void same(Object actual, Object expected) {
    check(actual == expected, actual + " is the very " + expected);
  }

  public static <E extends Throwable> E thrown(Class<E> type, Action action) {
    try {
      action.run();
    } catch (Throwable failure) {
      if (type.isInstance(failure)) {
        return type.cast(failure);
      }
      throw new AssertionError("expected " + type, failure);
    }
    throw new AssertionError("expected " + type + ", but nothing was thrown");
  }

  public static <E extends Throwable> E failureOf(Class<E> type, CompletableFuture<?> future) {
    return type.cast(thrown(ExecutionException.class, future::get).getCause());
  }

  public static void until(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(1);
    }
  }

  public static void collectUntil(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      System.gc();
      Thread.sleep(5);
    }
  }

  /** As the JVM itself counts them. */
  public static int globalReferences() throws Exception {
    Object dump =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "threadPrint",
                new Object[] {null},
                new String[] {String[].class.getName()});
    Matcher count = Pattern.compile("JNI global refs: (\\d+)").matcher((String) dump);
    check(count.find(), "the thread dump counts global references");
    return Integer.parseInt(count.group(1));
  }
}
