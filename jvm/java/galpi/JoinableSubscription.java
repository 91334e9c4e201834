package galpi;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/** A subscription whose end can be awaited. A C++ collector that stops early waits for it. */
interface JoinableSubscription extends Flow.Subscription {
  /** Cancels, and gives a future that completes once the publisher has cleaned up. */
  CompletableFuture<?> cancelAndJoin();
}
