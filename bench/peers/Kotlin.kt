// kotlinx.coroutines. See ../WORKLOADS.md.
@file:JvmName("Kotlin")

import java.lang.management.ManagementFactory
import java.util.Locale
import java.util.concurrent.Executors
import java.util.concurrent.ForkJoinPool
import java.util.concurrent.locks.LockSupport
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.system.exitProcess
import kotlin.time.Duration.Companion.hours
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock

// ---- Measuring ----

class Sample(val checksum: Long, val nanos: Long)

/** Where a workload's coroutines run. No dispatcher is the fastest at everything. */
enum class Form(val makeContext: () -> CoroutineContext) {
    EventLoop({ EmptyCoroutineContext }),
    ForkJoinOfOne({ ForkJoinPool(1).asCoroutineDispatcher() }),
    Default({ Dispatchers.Default }),
    ForkJoinOfTwo({ ForkJoinPool(2).asCoroutineDispatcher() }),
    ScheduledPool({ Executors.newScheduledThreadPool(2).asCoroutineDispatcher() }),
}

class Workload(val name: String, val unit: String, vararg val forms: Form, val measure: () -> Double)

/** A process measures one workload in one form. */
val form by lazy { Form.valueOf(System.getProperty("form")) }
val dispatcher by lazy { form.makeContext() }

fun sumBelow(n: Long) = n * (n - 1) / 2

inline fun timed(body: () -> Long): Sample {
    val start = System.nanoTime()
    val checksum = body()
    return Sample(checksum, System.nanoTime() - start)
}

/** Nanoseconds per operation: the best of five samples, after five warm-ups. */
fun bestSample(operations: Long, checksum: Long, takeSample: () -> Sample): Double {
    val samples = List(10) { takeSample() }
    check(samples.all { it.checksum == checksum }) { "checksum" }
    return samples.drop(5).minOf { it.nanos }.toDouble() / operations
}

fun best(operations: Long, checksum: Long = sumBelow(operations), body: suspend (Long) -> Long) =
    bestSample(operations, checksum) { timed { runBlocking(dispatcher) { body(operations) } } }

fun liveBytes(): Long {
    System.gc()
    return ManagementFactory.getMemoryMXBean().heapMemoryUsage.used
}

// ---- Workloads ----

/** Kept out of line by a CompileCommand; see [runInNewProcess]. */
suspend fun step(i: Long): Long {
    if (i < 0) yield()
    return i
}

suspend fun call(count: Long): Long {
    var sum = 0L
    for (i in 0 until count) sum += step(i)
    return sum
}

fun generator(count: Long): Long = sequence { for (i in 0 until count) yield(i) }.sum()

suspend fun sumAll(count: Int, body: suspend (Int) -> Long): Long = coroutineScope {
    List(count) { async { body(it) } }.sumOf { it.await() }
}

suspend fun yields(count: Long): Long = sumAll(2) {
    var done = 0L
    while (done < count / 2) {
        yield()
        done++
    }
    done
}

suspend fun spawn(count: Long): Long {
    var sum = 0L
    coroutineScope { for (i in 0 until count) launch { sum += i } }
    return sum
}

suspend fun skynet(first: Long, size: Long): Long {
    if (size == 1L) return first
    return coroutineScope {
        List(10) { async { skynet(first + it * (size / 10), size / 10) } }.sumOf { it.await() }
    }
}

suspend fun pingpong(count: Long): Long = coroutineScope {
    val ping = Channel<Long>()
    val pong = Channel<Long>()
    launch { for (i in 0 until count) pong.send(ping.receive()) }
    var sum = 0L
    for (i in 0 until count) {
        ping.send(i)
        sum += pong.receive()
    }
    sum
}

suspend fun pipeline(count: Long): Long = coroutineScope {
    val channel = Channel<Long>(64)
    val half = count / 2
    repeat(2) { launch { for (i in 0 until half) channel.send(it * half + i) } }
    sumAll(2) {
        var sum = 0L
        for (i in 0 until half) sum += channel.receive()
        sum
    }
}

suspend fun mutex(count: Long): Long {
    val mutex = Mutex()
    var counter = 0L
    coroutineScope {
        repeat(100) { launch { for (i in 0 until count / 100) mutex.withLock { counter++ } } }
    }
    return counter
}

suspend fun flowSum(source: Flow<Long>): Long =
    source
        .map { it xor (it shr 3) }
        .filter { it and 1L == 0L }
        .fold(0L) { sum, value -> sum + value }

fun flowFrom(source: (Long) -> Flow<Long>) =
    best(10_000_000, 25_258_465_682_624) { flowSum(source(it)) }

suspend fun timeouts(count: Long): Long {
    var sum = 0L
    for (i in 0 until count) {
        sum += withTimeout(60_000) {
            yield()
            i
        }
    }
    return sum
}

/** With an earlier timer pending, a new one need not wake the timers' thread. */
suspend fun timeout(count: Long): Long = withTimeout(30_000) { timeouts(count) }

class Tally(var waiting: Long = 0, var cleanups: Long = 0)

suspend fun park(depth: Int, tally: Tally) {
    try {
        if (depth > 1) return park(depth - 1, tally)
        tally.waiting++
        awaitCancellation()
    } finally {
        tally.cleanups++
    }
}

fun cancel(count: Long): Sample = runBlocking {
    val tally = Tally()
    val parent = launch { for (i in 0 until count) launch { park(3, tally) } }
    while (tally.waiting < count) yield()
    timed {
        parent.cancelAndJoin()
        tally.cleanups
    }
}

fun parked(count: Long): Double = runBlocking {
    var waiting = 0L
    val before = liveBytes()
    for (i in 1..count) {
        launch {
            waiting++
            delay(1.hours)
        }
        if (i % 1_000 == 0L) yield()
    }
    check(waiting == count) { "checksum" }
    val after = liveBytes()
    coroutineContext.cancelChildren()
    (after - before).toDouble() / count
}

fun spin(nanos: Long) {
    val end = System.nanoTime() + nanos
    while (System.nanoTime() < end) continue
}

fun p99(nanos: LongArray): Long = nanos.sorted()[nanos.size * 99 / 100]

/** The requests come from this thread, since delay() would round their times to milliseconds. */
fun latency(count: Int): Sample {
    val load = CoroutineScope(dispatcher)
    repeat(8) {
        load.launch {
            while (true) {
                launch { spin(1_000_000) }.join()
                if (form == Form.Default) yield() // Or it never gets to the requests.
            }
        }
    }
    val server = CoroutineScope(dispatcher)
    val waits = LongArray(count)
    val start = System.nanoTime()
    val requests = List(count) { i ->
        val due = start + (i + 1) * 1_300_000L
        while (System.nanoTime() < due) LockSupport.parkNanos(due - System.nanoTime())
        server.async { sumAll(2) { it + 1L }.also { waits[i] = System.nanoTime() - due } }
    }
    return runBlocking {
        val sum = requests.awaitAll().sum()
        load.coroutineContext.job.cancelAndJoin()
        Sample(sum, p99(waits))
    }
}

suspend fun relay(from: Channel<Unit>, to: Channel<Unit>) {
    while (true) {
        from.receive()
        spin(100_000)
        to.send(Unit)
    }
}

fun timerLag(sleepers: Int, rounds: Int): Sample = runBlocking(dispatcher) {
    val load = launch {
        repeat(2) {
            val ping = Channel<Unit>()
            val pong = Channel<Unit>()
            launch { relay(ping, pong) }
            launch { relay(pong, ping) }
            ping.send(Unit)
        }
    }
    val lags = LongArray(sleepers * rounds)
    val start = System.nanoTime()
    val sum = sumAll(sleepers) { sleeper ->
        repeat(rounds) { round ->
            val before = System.nanoTime()
            val millis = 50 - (before - start) / 1_000_000 % 50
            delay(millis)
            lags[sleeper * rounds + round] = System.nanoTime() - before - millis * 1_000_000
        }
        rounds.toLong()
    }
    load.cancelAndJoin()
    Sample(sum, p99(lags))
}

fun measureSkynet() = best(1_111_111, sumBelow(1_000_000)) { skynet(0, 1_000_000) }

val workloads = listOf(
    Workload("call", "ns/call", Form.EventLoop) { best(10_000_000) { call(it) } },
    Workload("generator", "ns/item", Form.EventLoop) { best(10_000_000) { generator(it) } },
    Workload("yield", "ns/yield", Form.EventLoop) { best(2_000_000, 2_000_000) { yields(it) } },
    Workload("spawn", "ns/child", Form.EventLoop, Form.ForkJoinOfOne) { best(1_000_000) { spawn(it) } },
    Workload("skynet_1t", "ns/task", Form.ForkJoinOfOne) { measureSkynet() },
    Workload("skynet_2t", "ns/task", Form.ForkJoinOfTwo) { measureSkynet() },
    Workload("pingpong_1t", "ns/trip", Form.EventLoop) { best(200_000) { pingpong(it) } },
    Workload("pingpong_2t", "ns/trip", Form.Default) { best(200_000) { pingpong(it) } },
    Workload("pipeline", "ns/item", Form.Default, Form.ForkJoinOfTwo) {
        best(1_000_000) { pipeline(it) }
    },
    Workload("mutex", "ns/lock", Form.Default, Form.ForkJoinOfTwo) {
        best(1_000_000, 1_000_000) { mutex(it) }
    },
    Workload("flow", "ns/item", Form.EventLoop) { flowFrom { (0 until it).asFlow() } },
    Workload("flow_builder", "ns/item", Form.EventLoop) {
        flowFrom { flow { for (i in 0 until it) emit(i) } }
    },
    Workload("timeout", "ns/op", Form.EventLoop) { best(200_000) { timeout(it) } },
    Workload("cancel", "ns/child", Form.EventLoop) {
        bestSample(100_000, 300_000) { cancel(100_000) }
    },
    Workload("latency", "us", Form.ScheduledPool, Form.Default) {
        bestSample(1_000, 1_500) { latency(500) }
    },
    Workload("timer_lag", "us", Form.ScheduledPool) {
        bestSample(1_000, 10_000) { timerLag(1_000, 10) }
    },
    Workload("parked", "bytes", Form.EventLoop) { parked(1_000_000) },
)

fun runInNewProcess(workload: Workload, form: Form): Boolean {
    val command = listOf(System.getProperty("java.home") + "/bin/java") +
        ManagementFactory.getRuntimeMXBean().inputArguments +
        listOf(
            "-XX:+AlwaysPreTouch", // Or a sample pays for the first touch of the heap's pages.
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=dontinline,Kotlin::step",
            "-Dkotlinx.coroutines.debug=off",
            "-Dkotlinx.coroutines.scheduler.core.pool.size=2",
            "-Dworkload=${workload.name}",
            "-Dform=$form",
            "-cp",
            System.getProperty("java.class.path"),
            "Kotlin",
        )
    return ProcessBuilder(command).inheritIO().start().waitFor() == 0
}

fun main(names: Array<String>) {
    val chosen = workloads.find { it.name == System.getProperty("workload") }
    if (chosen != null) {
        println("%s %.2f %s %s".format(Locale.ROOT, chosen.name, chosen.measure(), chosen.unit, form))
        exitProcess(0) // A pool's threads would keep the process alive.
    }
    val results = workloads
        .filter { names.isEmpty() || it.name in names }
        .flatMap { workload -> workload.forms.map { runInNewProcess(workload, it) } }
    exitProcess(if (false in results) 1 else 0)
}
