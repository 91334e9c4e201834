package galpi;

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

  @Override
  public String toString() {
    return getClass().getName() + ": " + nativeType + ": " + getMessage();
  }
}
