package galpi;

import java.lang.ref.Cleaner;

/**
 * A C++ {@code std::shared_ptr}, to pass back to native methods. If it is never closed, a Cleaner
 * does that. It may be used from any thread.
 */
public final class NativeObject implements AutoCloseable {
  private final Handle handle = new Handle();
  private final Cleaner.Cleanable cleanable = handle.closeAfter(this);

  private NativeObject() {}

  /** Drops this share; calls in flight keep their own. Closing it again does nothing. */
  @Override
  public void close() {
    cleanable.clean();
  }
}
