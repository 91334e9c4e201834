package galpi;

import java.util.concurrent.CancellationException;

/**
 * A C++ exception on its way through Java. The message is its {@code what()}, and the cause is its
 * nested exception. If it returns to C++, it is the original again.
 */
public final class NativeException extends RuntimeException {
  private static final long serialVersionUID = 1;

  final transient Handle handle = new Handle();
  private final String nativeType;

  NativeException(String nativeType, String message, Throwable cause) {
    super(message, cause);
    this.nativeType = nativeType;
    handle.closeAfter(this);
  }

  /** Such as {@code "std::out_of_range"}. */
  public String getNativeType() {
    return nativeType;
  }

  /**
   * True if {@code failure} says only that the C++ job was cancelled, or that something it awaited
   * in Java was. A caller that is cancelled itself need not report it.
   */
  public static boolean isCancellation(Throwable failure) {
    return failure instanceof NativeCancelledException
        || (failure instanceof NativeException
            && failure.getCause() instanceof CancellationException);
  }

  @Override
  public String toString() {
    return getClass().getName() + ": " + nativeType + ": " + getMessage();
  }
}
