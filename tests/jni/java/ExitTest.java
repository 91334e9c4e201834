import galpi.NativeCall;
import galpi.NativeStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;

/** The JVM exits with endless work in flight: by returning, or with an argument by System.exit. */
public final class ExitTest {
  public static void main(String[] arguments) throws Exception {
    NativeCall.future(Natives::hang);
    NativeCall.<Integer>future(call -> Natives.awaitInt(new CompletableFuture<>(), call));
    Natives.stackful(3, () -> {}).resume();
    Natives.keepForEver(arguments);

    CountDownLatch crossings = new CountDownLatch(20);
    NativeCall.<Long>future(
        call ->
            Natives.sumUntil(
                NativeStream.<Long>publisher(
                    8,
                    turn -> {
                      crossings.countDown();
                      ForkJoinPool.commonPool().execute(turn);
                    },
                    stream -> Natives.countTo(Long.MAX_VALUE, stream)),
                -1,
                call));
    crossings.await();
    if (arguments.length > 0) {
      System.exit(0);
    }
  }
}
