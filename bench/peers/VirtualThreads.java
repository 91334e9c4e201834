// Java virtual threads, without preview features. See ../WORKLOADS.md.

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;

public final class VirtualThreads {
    // ---- Measuring ----

    record Sample(long checksum, long nanos) {}

    record Workload(String name, String unit, int threads, Callable<Double> measure) {}

    interface Body {
        long apply(long argument) throws Exception;
    }

    static long sumBelow(long n) {
        return n * (n - 1) / 2;
    }

    static Sample timed(Callable<Long> body) throws Exception {
        long start = System.nanoTime();
        long checksum = body.call();
        return new Sample(checksum, System.nanoTime() - start);
    }

    /** Nanoseconds per operation: the best of five samples, after five warm-ups. */
    static double bestSample(long operations, long checksum, Callable<Sample> takeSample)
            throws Exception {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 10; round++) {
            Sample sample = fork(takeSample).get();
            if (sample.checksum() != checksum) throw new IllegalStateException("checksum");
            if (round >= 5) best = Math.min(best, sample.nanos());
        }
        return (double) best / operations;
    }

    static double best(long operations, long checksum, Body body) throws Exception {
        return bestSample(operations, checksum, () -> timed(() -> body.apply(operations)));
    }

    static double best(long operations, Body body) throws Exception {
        return best(operations, sumBelow(operations), body);
    }

    /** The stacks of parked virtual threads are on the heap too. */
    static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    // ---- Workloads ----

    static <T> Future<T> fork(Callable<T> body) {
        var task = new FutureTask<>(body);
        Thread.startVirtualThread(task);
        return task;
    }

    /** Runs body(0) ... body(count - 1) concurrently and sums their results. */
    static long sumAll(int count, Body body) throws Exception {
        var children = new ArrayList<Future<Long>>(count);
        for (int i = 0; i < count; i++) {
            long index = i;
            children.add(fork(() -> body.apply(index)));
        }
        long sum = 0;
        for (var child : children) sum += child.get();
        return sum;
    }

    /** Kept out of line by a CompileCommand; see runInNewProcess. */
    static long step(long i) {
        if (i < 0) Thread.yield();
        return i;
    }

    static long call(long count) {
        long sum = 0;
        for (long i = 0; i < count; i++) sum += step(i);
        return sum;
    }

    static long yields(long count) throws Exception {
        return sumAll(2, side -> {
            long done = 0;
            for (; done < count / 2; done++) Thread.yield();
            return done;
        });
    }

    static long spawn(long count) throws Exception {
        var sum = new AtomicLong();
        var finished = new CountDownLatch((int) count);
        for (long i = 0; i < count; i++) {
            long index = i;
            Thread.startVirtualThread(() -> {
                sum.addAndGet(index);
                finished.countDown();
            });
        }
        finished.await();
        return sum.get();
    }

    static long skynet(long first, long size) throws Exception {
        if (size == 1) return first;
        return sumAll(10, i -> skynet(first + i * (size / 10), size / 10));
    }

    static long pingpong(long count) throws Exception {
        var ping = new SynchronousQueue<Long>();
        var pong = new SynchronousQueue<Long>();
        return sumAll(2, side -> {
            long sum = 0;
            for (long i = 0; i < count; i++) {
                if (side == 0) {
                    ping.put(i);
                    sum += pong.take();
                } else {
                    pong.put(ping.take());
                }
            }
            return sum;
        });
    }

    static long pipeline(long count) throws Exception {
        var queue = new ArrayBlockingQueue<Long>(64);
        long half = count / 2;
        return sumAll(4, role -> {
            long sum = 0;
            for (long i = 0; i < half; i++) {
                if (role < 2) {
                    queue.put(role * half + i);
                } else {
                    sum += queue.take();
                }
            }
            return sum;
        });
    }

    static long mutex(long count) throws Exception {
        var lock = new ReentrantLock();
        long[] counter = {0};
        sumAll(100, index -> {
            for (long i = 0; i < count / 100; i++) {
                lock.lock();
                try {
                    counter[0]++;
                } finally {
                    lock.unlock();
                }
            }
            return 0;
        });
        return counter[0];
    }

    static long flow(long count) {
        return LongStream.range(0, count).map(x -> x ^ (x >> 3)).filter(x -> (x & 1) == 0).sum();
    }

    /** A timeout is a scheduled interrupt, withdrawn when the body finishes. */
    static long timeout(long count) {
        try (var timer = new ScheduledThreadPoolExecutor(1)) {
            timer.setRemoveOnCancelPolicy(true);
            // With an earlier timer pending, a new one need not wake the timers' thread.
            var earlier = timer.schedule(Thread.currentThread()::interrupt, 30, TimeUnit.SECONDS);
            long sum = 0;
            for (long i = 0; i < count; i++) {
                var alarm = timer.schedule(Thread.currentThread()::interrupt, 60, TimeUnit.SECONDS);
                Thread.yield();
                if (alarm.cancel(false)) sum += i;
            }
            earlier.cancel(false);
            return sum;
        }
    }

    /** Returns when interrupted, since an InterruptedException would record a stack trace. */
    static void park(int depth, AtomicLong waiting, AtomicLong cleanups) {
        try {
            if (depth > 1) {
                park(depth - 1, waiting, cleanups);
            } else {
                waiting.incrementAndGet();
                while (!Thread.interrupted()) LockSupport.park();
            }
        } finally {
            cleanups.incrementAndGet();
        }
    }

    static Sample cancel(int count) throws Exception {
        var waiting = new AtomicLong();
        var cleanups = new AtomicLong();
        var children = new ArrayList<Thread>(count);
        for (int i = 0; i < count; i++) {
            children.add(Thread.startVirtualThread(() -> park(3, waiting, cleanups)));
        }
        while (waiting.get() < count) Thread.sleep(1);
        return timed(() -> {
            for (Thread child : children) child.interrupt();
            for (Thread child : children) child.join();
            return cleanups.get();
        });
    }

    static double parked(int count) throws Exception {
        var waiting = new CountDownLatch(count);
        long before = liveBytes();
        for (int i = 0; i < count; i++) {
            Thread.startVirtualThread(() -> {
                waiting.countDown();
                try {
                    Thread.sleep(Duration.ofHours(1));
                } catch (InterruptedException unexpected) {
                    throw new IllegalStateException(unexpected);
                }
            });
        }
        waiting.await();
        return (double) (liveBytes() - before) / count;
    }

    static double measureSkynet() throws Exception {
        return best(1_111_111, sumBelow(1_000_000), n -> skynet(0, 1_000_000));
    }

    static double measureCancel() throws Exception {
        return bestSample(100_000, 300_000, () -> cancel(100_000));
    }

    static final long FLOW_CHECKSUM = 25_258_465_682_624L;

    static final List<Workload> WORKLOADS = List.of(
            new Workload("call", "ns/call", 1, () -> best(10_000_000, n -> call(n))),
            new Workload("yield", "ns/yield", 1, () -> best(2_000_000, 2_000_000, n -> yields(n))),
            new Workload("spawn", "ns/child", 1, () -> best(1_000_000, n -> spawn(n))),
            new Workload("skynet_1t", "ns/task", 1, () -> measureSkynet()),
            new Workload("skynet_2t", "ns/task", 2, () -> measureSkynet()),
            new Workload("pingpong_1t", "ns/trip", 1, () -> best(200_000, n -> pingpong(n))),
            new Workload("pingpong_2t", "ns/trip", 2, () -> best(200_000, n -> pingpong(n))),
            new Workload("pipeline", "ns/item", 2, () -> best(1_000_000, n -> pipeline(n))),
            new Workload("mutex", "ns/lock", 2, () -> best(1_000_000, 1_000_000, n -> mutex(n))),
            new Workload("flow", "ns/item", 1, () -> best(10_000_000, FLOW_CHECKSUM, n -> flow(n))),
            new Workload("timeout", "ns/op", 1, () -> best(200_000, n -> timeout(n))),
            new Workload("cancel", "ns/child", 1, () -> measureCancel()),
            new Workload("parked", "bytes", 1, () -> parked(1_000_000)));

    static boolean runInNewProcess(Workload workload) throws Exception {
        var command = new ArrayList<String>();
        command.add(System.getProperty("java.home") + "/bin/java");
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of(
                "-XX:+AlwaysPreTouch", // Or a sample pays for the first touch of the heap's pages.
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=dontinline,VirtualThreads::step",
                "-Djdk.trackAllThreads=false", // Or each thread enters a set, for thread dumps.
                "-Djdk.virtualThreadScheduler.parallelism=" + workload.threads(),
                "-Djdk.virtualThreadScheduler.maxPoolSize=" + workload.threads(),
                "-Dworkload=" + workload.name(),
                "-cp",
                System.getProperty("java.class.path"),
                "VirtualThreads"));
        return new ProcessBuilder(command).inheritIO().start().waitFor() == 0;
    }

    public static void main(String[] names) throws Exception {
        String chosen = System.getProperty("workload");
        boolean ok = true;
        for (Workload workload : WORKLOADS) {
            String name = workload.name();
            if (name.equals(chosen)) {
                double value = workload.measure().call();
                System.out.printf(Locale.ROOT, "%s %.2f %s%n", name, value, workload.unit());
            } else if (chosen == null && (names.length == 0 || List.of(names).contains(name))) {
                ok &= runInNewProcess(workload);
            }
        }
        System.exit(ok ? 0 : 1);
    }
}
