import galpi.NativeCall;
import galpi.NativeCoroutine;
import galpi.NativeObject;
import galpi.NativeStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** Implemented in natives.cpp. */
public final class Natives {
  public record Point(int x, String label) {}

  static {
    System.loadLibrary("jni_test_natives");
  }

  private Natives() {}

  public static native int live();
  public static native long emitted();

  public static native String sameUtf8(String text);
  public static native String sameUtf16(String text);
  public static native byte[] sameBytes(byte[] bytes);
  public static native List<Double> sameDoubles(List<?> doubles);
  public static native List<Point> samePoints(List<?> points);
  public static native Object sameObject(Object object);
  public static native int sizeOf(String text);
  public static native List<Object> primitives(
      boolean z, byte b, short s, char c, int i, long j, float f, double d);
  public static native NativeObject newPoint(int x);
  public static native NativeObject newOther();
  public static native int xOf(NativeObject point);

  public static native void throwNested(String message);
  public static native void throwInt();
  public static native String catchFrom(Runnable callback);

  public static native void greet(String name, NativeCall<String> call);
  public static native <T> void nothing(NativeCall<T> call);
  public static native <T> void hang(NativeCall<T> call);
  public static native <T> void failInCleanup(NativeCall<T> call);
  public static native <T> void failTwice(NativeCall<T> call);
  public static native <T> void cancelItself(NativeCall<T> call);
  public static native void moved(Point point, NativeCall<Point> call);
  public static native void awaitInt(CompletableFuture<?> future, NativeCall<Integer> call);
  public static native void callLambda(
      Function<String, CompletableFuture<String>> lambda, String argument, NativeCall<String> call);
  public static native void callSupplier(
      Supplier<CompletableFuture<String>> supplier, NativeCall<String> call);
  public static native void callWithTwo(
      BiFunction<Integer, Integer, CompletableFuture<Integer>> lambda, NativeCall<Integer> call);
  public static native void inAFiber(
      BiFunction<Integer, Integer, Integer> add, NativeCall<Integer> call);
  public static native void race(
      Point point, CompletableFuture<?> gate, boolean cancels, NativeCall<Point> call);

  public static native void countTo(long count, NativeStream<Long> stream);
  public static native void wordsThen(boolean fails, NativeStream<String> stream);
  public static native void failsToStop(NativeStream<String> stream);
  public static native void sumUntil(Flow.Publisher<?> source, long end, NativeCall<Long> call);
  public static native void state(NativeStream<Integer> stream);
  public static native void setState(int value);

  public static native NativeCoroutine<Integer> stackless(int count, Runnable beforeEach);
  public static native NativeCoroutine<Integer> stackful(int count, Runnable beforeEach);

  public static native Point fromNewThread(Point point);
  public static native void bindSizeOfAs(String name);
  public static native void keepForEver(Object object);
}
