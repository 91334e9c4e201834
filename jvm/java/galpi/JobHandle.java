package galpi;

import java.util.concurrent.CancellationException;

/** The Java half of a C++ job that Java starts. The Kotlin jar builds on it too. */
abstract class JobHandle extends Handle {
  /** The value of a {@code Task<void>}. */
  static final Object NOTHING = new Object();

  private volatile boolean cancelWanted;

  /**
   * Runs {@code start}, which passes this to a native method. Whether or not this throws, {@link
   * #onEnd} is called once.
   *
   * @throws IllegalStateException if {@code start} returns without having done that
   */
  final void start(Runnable start) {
    try {
      start.run();
    } catch (Throwable failure) {
      cancel();
      endIfUnused();
      throw failure;
    }
    if (endIfUnused()) {
      throw new IllegalStateException(
          "the block must pass its NativeCall or NativeStream to a native method, but did not");
    }
    if (cancelWanted) {
      cancel();
    }
  }

  /** Cancels the C++ job, and does not wait for it. Callable from any thread, at any time. */
  final void cancel() {
    cancelWanted = true;
    request(CANCEL, null);
  }

  /**
   * The C++ job has ended, and its destructors have run. It is called on any thread, perhaps inside
   * {@link #start}.
   *
   * @param failure null for a success; a {@link NativeCancelledException} if it was cancelled
   */
  abstract void onEnd(Object value, Throwable failure);

  /**
   * True if {@code failure} says only that the C++ job was cancelled, or that something it awaited
   * in Java was. A caller that is cancelled itself need not report it.
   */
  static boolean isCancellation(Throwable failure) {
    return failure instanceof NativeCancelledException
        || (failure instanceof NativeException
            && failure.getCause() instanceof CancellationException);
  }

  /** For an error that nobody can receive any more. */
  static void report(Throwable failure) {
    Thread thread = Thread.currentThread();
    thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
  }

  static void reportUnlessCancellation(Throwable failure) {
    if (failure != null && !isCancellation(failure)) {
      report(failure);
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
