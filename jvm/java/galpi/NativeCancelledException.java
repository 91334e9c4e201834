package galpi;

/**
 * The C++ job was cancelled. It is no {@code CancellationException}, which would end a live Kotlin
 * caller in silence.
 */
public final class NativeCancelledException extends RuntimeException {
  private static final long serialVersionUID = 1;

  NativeCancelledException() {
    super("the C++ job was cancelled");
  }
}
