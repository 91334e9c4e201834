package galpi;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Every method that galpi::jni calls. */
final class Bridge {
  private Bridge() {}

  // Classes and threads

  static ClassLoader loaderOf(Class<?> type) {
    return type.getClassLoader();
  }

  static Class<?> findClass(String name, ClassLoader loader) throws ClassNotFoundException {
    return Class.forName(name.replace('/', '.'), false, loader);
  }

  static void adoptThread(ClassLoader loader) {
    Thread.currentThread().setContextClassLoader(loader);
  }

  /** Adds what the class does declare to the JVM's complaint about what C++ binds. */
  static void explainMismatch(Throwable complaint, Class<?> type, String name) {
    List<Method> natives =
        Arrays.stream(type.getDeclaredMethods())
            .filter(method -> Modifier.isNative(method.getModifiers()))
            .toList();
    List<Method> namesakes =
        natives.stream().filter(method -> method.getName().equals(name)).toList();
    List<?> shown =
        namesakes.isEmpty() ? natives.stream().map(Method::getName).sorted().toList() : namesakes;
    throw new NoSuchMethodError(
        "C++ binds a method that "
            + type.getName()
            + " does not declare. "
            + complaint.getMessage()
            + ". Declared as native: "
            + shown);
  }

  // Values

  static void require(Object object, Class<?> type) {
    if (object == null) {
      throw new NullPointerException("C++ expects a " + type.getTypeName() + ", but got null");
    }
    if (!type.isInstance(object)) {
      throw new ClassCastException(
          "C++ expects a " + type.getTypeName() + ", but got a " + object.getClass().getTypeName());
    }
  }

  static Object box(char code, long bits) {
    return switch (code) {
      case 'Z' -> bits != 0;
      case 'C' -> (char) bits;
      case 'B' -> (byte) bits;
      case 'S' -> (short) bits;
      case 'I' -> (int) bits;
      case 'J' -> bits;
      case 'F' -> (float) Double.longBitsToDouble(bits);
      default -> Double.longBitsToDouble(bits);
    };
  }

  static long unbox(Object boxed) {
    if (boxed instanceof Boolean truth) {
      return truth ? 1 : 0;
    }
    if (boxed instanceof Character character) {
      return character;
    }
    Number number = (Number) boxed;
    boolean isFloating = number instanceof Double || number instanceof Float;
    return isFloating ? Double.doubleToRawLongBits(number.doubleValue()) : number.longValue();
  }

  static List<Object> boxAll(char code, long[] all) {
    List<Object> list = new ArrayList<>(all.length);
    for (long bits : all) {
      list.add(box(code, bits));
    }
    return list;
  }

  static long[] unboxAll(List<?> list, Class<?> type) {
    Object[] elements = list.toArray();
    long[] all = new long[elements.length];
    for (int index = 0; index < all.length; ++index) {
      require(elements[index], type);
      all[index] = unbox(elements[index]);
    }
    return all;
  }

  static List<Object> toList(Object[] array) {
    return new ArrayList<>(Arrays.asList(array));
  }

  static Object[] toArray(List<?> list) {
    Object[] array = list.toArray();
    require(array, Object[].class);
    return array;
  }

  static byte[] encode(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String decode(byte[] utf8) {
    return new String(utf8, StandardCharsets.UTF_8);
  }

  // Exceptions

  static byte[] describe(Throwable throwable) {
    return encode(throwable.toString());
  }

  static Throwable causeOf(Throwable throwable) {
    return throwable.getCause();
  }

  static Throwable nativeError(String type, String message, Throwable cause) {
    return new NativeException(type, message, cause);
  }

  static Throwable cancelled() {
    return new NativeCancelledException();
  }

  static void suppress(Throwable first, Throwable later) {
    if (later != null && later != first && !Arrays.asList(first.getSuppressed()).contains(later)) {
      first.addSuppressed(later);
    }
  }

  static long peerOfError(NativeException error) {
    return error.handle == null ? 0 : error.handle.acquire(); // Serialization drops the handle.
  }

  // What Java awaits and owns

  static long acquire(Handle handle) {
    return handle.acquire();
  }

  static Object endOfSequence() {
    return NativeCoroutine.END;
  }

  static void finish(JobHandle job, char code, long bits, Object object, Throwable failure) {
    job.closeHandle();
    job.onEnd(code == 'V' ? JobHandle.NOTHING : code == 'L' ? object : box(code, bits), failure);
  }

  static long capacityOf(NativeStream<?> stream) {
    return stream.capacity;
  }

  static void wake(NativeStream<?> stream) {
    stream.wake();
  }

  // What C++ calls and awaits

  @SuppressWarnings("unchecked")
  static Object apply(int shape, Object function, Object first, Object second) {
    switch (shape) {
      case 0 -> ((Runnable) function).run();
      case 1 -> ((Consumer<Object>) function).accept(first);
      case 2 -> ((BiConsumer<Object, Object>) function).accept(first, second);
      case 3 -> {
        return ((Supplier<?>) function).get();
      }
      case 4 -> {
        return ((Function<Object, ?>) function).apply(first);
      }
      default -> {
        return ((BiFunction<Object, Object, ?>) function).apply(first, second);
      }
    }
    return null;
  }

  static FutureWatcher newWatcher() {
    return new FutureWatcher();
  }

  static void watch(FutureWatcher watcher, CompletableFuture<?> future) {
    try {
      // Unlike whenComplete, this makes no CompletionException for a stage that nobody reads.
      future.handle(
          (value, failure) -> {
            watcher.accept(value, failure);
            return null;
          });
    } catch (Throwable failure) {
      watcher.closeHandle();
      throw failure;
    }
  }

  static void cancel(CompletableFuture<?> future) {
    future.cancel(true);
  }

  static Inbox openInbox(Flow.Publisher<?> publisher) {
    Inbox inbox = new Inbox();
    publisher.subscribe(inbox);
    return inbox;
  }

  static CompletableFuture<?> nextBatch(Inbox inbox) {
    return inbox.next();
  }

  static CompletableFuture<?> closeInbox(Inbox inbox) {
    return inbox.close();
  }
}
