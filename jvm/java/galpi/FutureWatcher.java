package galpi;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;

/** Tells a waiting C++ coroutine how a future has ended. */
final class FutureWatcher extends Handle {
  void accept(Object value, Throwable failure) {
    try {
      if (failure == null) {
        request(SUCCEED, value);
      } else {
        boolean isWrapped = failure instanceof CompletionException && failure.getCause() != null;
        Throwable cause = isWrapped ? failure.getCause() : failure;
        request(cause instanceof CancellationException ? CANCEL : FAIL, cause);
      }
    } finally {
      closeHandle();
    }
  }
}
