package galpi;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One run of a C++ {@code Task}: the last parameter of a native method whose function gives one.
 * Java uses {@link #future}, and Kotlin {@code awaitNative}. Extend it to adapt another library.
 */
public abstract class NativeCall<T> extends Handle {
  private volatile boolean cancelWanted;

  protected NativeCall() {}

  /**
   * Starts a task, as in {@code NativeCall.future(call -> hash(path, call))}.
   *
   * <p>Cancelling the future cancels the C++ job, and so does completing it in any other way, as
   * {@code orTimeout} does. Neither waits for the job. The future completes on one of galpi's
   * threads, so a stage that blocks should be an {@code ...Async} one.
   *
   * @param start passes the call to a native method; what it throws is thrown from here
   */
  public static <T> CompletableFuture<T> future(Consumer<NativeCall<T>> start) {
    CompletableFuture<T> future = new CompletableFuture<>();
    NativeCall<T> call =
        new NativeCall<>() {
          @Override
          protected void onEnd(T value, Throwable failure) {
            if (failure == null) {
              future.complete(value);
            } else if (!future.completeExceptionally(failure)) {
              reportUnlessCancellation(failure);
            }
          }
        };
    call.start(() -> start.accept(call));
    future.whenComplete((value, failure) -> call.cancel());
    return future;
  }

  /**
   * Runs {@code start}, which passes this call to a native method. Whether or not this throws,
   * {@link #onEnd} is called once. Call it once.
   *
   * @throws IllegalStateException if {@code start} returns without having done that
   */
  public final void start(Runnable start) {
    try {
      Objects.requireNonNull(start).run();
    } catch (Throwable failure) {
      cancel();
      endIfUnused();
      throw failure;
    }
    if (endIfUnused()) {
      throw new IllegalStateException("the NativeCall was not passed to a native method");
    }
    if (cancelWanted) {
      cancel();
    }
  }

  /** Cancels the C++ job, and does not wait for it. Callable from any thread, at any time. */
  public final void cancel() {
    cancelWanted = true;
    request(CANCEL, null);
  }

  /**
   * The C++ job has ended, and its destructors have run. It is called on any thread, perhaps inside
   * {@link #start}, and should be quick.
   *
   * @param failure null for a success; a {@link NativeCancelledException} if it was cancelled
   */
  protected abstract void onEnd(T value, Throwable failure);

  /** The value of a {@code Task<void>}. */
  protected T nothing() {
    return null;
  }

  @SuppressWarnings("unchecked")
  final void finish(char code, long bits, Object object, Throwable failure) {
    closeHandle();
    onEnd(code == 'V' ? nothing() : (T) (code == 'L' ? object : Bridge.box(code, bits)), failure);
  }

  /** For an error that nobody can receive any more. */
  static void reportUnlessCancellation(Throwable failure) {
    if (!NativeException.isCancellation(failure)) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
    }
  }

  private boolean endIfUnused() {
    boolean unused = closeIfUnused();
    if (unused) {
      onEnd(null, new NativeCancelledException());
    }
    return unused;
  }
}
