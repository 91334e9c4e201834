package galpi;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/** Subscribes for a C++ collector, which takes the elements in batches. */
final class Inbox implements Flow.Subscriber<Object> {
  // All under `this`, which is never held during a call to other code.
  private Flow.Subscription subscription;
  private List<Object> elements = new ArrayList<>();
  private CompletableFuture<List<Object>> reader;
  private int lent; // The size of the last batch: requested again once C++ has emitted it.
  private boolean ended;
  private boolean closed;
  private Throwable failure;
  private CompletableFuture<?> told; // The reader that was given the failure.

  @Override
  public void onSubscribe(Flow.Subscription offered) {
    boolean wanted;
    synchronized (this) {
      wanted = subscription == null && !closed;
      if (wanted) {
        subscription = offered;
      }
    }
    if (wanted) {
      offered.request(NativeStream.DEFAULT_CAPACITY);
    } else {
      offered.cancel();
    }
  }

  @Override
  public void onNext(Object element) {
    boolean isAwaited;
    synchronized (this) {
      if (closed || ended) {
        return;
      }
      elements.add(element);
      isAwaited = reader != null;
    }
    if (isAwaited) {
      serveReader();
    }
  }

  @Override
  public void onError(Throwable cause) {
    end(cause != null ? cause : new NullPointerException("onError was given null"));
  }

  @Override
  public void onComplete() {
    end(null);
  }

  /** The next batch, which is empty at the end. */
  CompletableFuture<List<Object>> next() {
    Flow.Subscription source;
    int credit;
    synchronized (this) {
      source = ended ? null : subscription;
      credit = lent;
      lent = 0;
    }
    if (source != null && credit > 0) {
      source.request(credit);
    }
    CompletableFuture<List<Object>> batch = new CompletableFuture<>();
    synchronized (this) {
      reader = batch;
    }
    serveReader();
    return batch;
  }

  /** Stops the publisher. The future fails with an error that C++ has not yet been given. */
  CompletableFuture<?> close() {
    Flow.Subscription source;
    synchronized (this) {
      closed = true;
      source = ended ? null : subscription;
    }
    if (source instanceof JoinableSubscription joinable) {
      return joinable.cancelAndJoin().thenCompose(ignored -> untoldFailure());
    }
    if (source != null) {
      source.cancel();
    }
    return untoldFailure();
  }

  private synchronized CompletableFuture<Void> untoldFailure() {
    boolean isUntold = told == null || told.isCancelled();
    return failure != null && isUntold && !(failure instanceof CancellationException)
        ? CompletableFuture.failedFuture(failure)
        : CompletableFuture.completedFuture(null);
  }

  private void end(Throwable cause) {
    synchronized (this) {
      if (ended) {
        return;
      }
      ended = true;
      failure = cause;
    }
    serveReader();
  }

  private void serveReader() {
    CompletableFuture<List<Object>> served;
    List<Object> batch;
    Throwable cause;
    synchronized (this) {
      if (reader == null || (elements.isEmpty() && !ended)) {
        return;
      }
      served = reader;
      reader = null;
      batch = elements;
      elements = new ArrayList<>();
      lent = batch.size();
      cause = batch.isEmpty() ? failure : null;
      if (cause != null) {
        told = served;
      }
    }
    if (cause == null) {
      served.complete(batch);
    } else {
      served.completeExceptionally(cause);
    }
  }
}
