// kotlinx.coroutines. One thread is runBlocking's event loop; two are Dispatchers.Default.
// See ../WORKLOADS.md.
@file:JvmName("Kotlin")

import java.io.File
import java.lang.management.ManagementFactory
import java.util.Locale
import java.util.concurrent.Executors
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

class Workload(val name: String, val unit: String, val measure: () -> Double)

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

fun best(
    threads: Int,
    operations: Long,
    checksum: Long = sumBelow(operations),
    body: suspend (Long) -> Long,
): Double {
    val context: CoroutineContext = if (threads == 1) EmptyCoroutineContext else Dispatchers.Default
    return bestSample(operations, checksum) { timed { runBlocking(context) { body(operations) } } }
}

fun residentBytes(): Long {
    val line = File("/proc/self/status").readLines().first { it.startsWith("VmRSS:") }
    return line.filter(Char::isDigit).toLong() * 1024
}

fun heapBytes(): Long = ManagementFactory.getMemoryMXBean().heapMemoryUsage.used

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
    best(1, 10_000_000, 25_258_465_682_624) { flowSum(source(it)) }

suspend fun timeout(count: Long): Long {
    var sum = 0L
    for (i in 0 until count) {
        sum += withTimeout(60_000) {
            yield()
            i
        }
    }
    return sum
}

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

fun parked(count: Long, usedBytes: () -> Long): Double = runBlocking {
    var waiting = 0L
    System.gc()
    val before = usedBytes()
    for (i in 1..count) {
        launch {
            waiting++
            delay(1.hours)
        }
        if (i % 1_000 == 0L) yield()
    }
    check(waiting == count) { "checksum" }
    System.gc()
    val after = usedBytes()
    coroutineContext.cancelChildren()
    (after - before).toDouble() / count
}

fun spin(nanos: Long) {
    val end = System.nanoTime() + nanos
    while (System.nanoTime() < end) continue
}

fun p99(nanos: LongArray): Long = nanos.sorted()[nanos.size * 99 / 100]

/** The requests come from this thread, since delay() would round their times to milliseconds. */
fun latency(pool: CoroutineDispatcher, count: Int): Sample {
    val load = CoroutineScope(pool)
    repeat(8) { load.launch { while (true) launch { spin(1_000_000) }.join() } }
    val server = CoroutineScope(pool)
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

fun timerLag(pool: CoroutineDispatcher, sleepers: Int, rounds: Int): Sample = runBlocking(pool) {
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

/** A first-in first-out pool. Under these loads Dispatchers.Default starves new work. */
fun onFairPool(checksum: Long, takeSample: (CoroutineDispatcher) -> Sample): Double =
    Executors.newScheduledThreadPool(2).asCoroutineDispatcher().use { pool ->
        bestSample(1_000, checksum) { takeSample(pool) }
    }

fun measureSkynet(threads: Int) =
    best(threads, 1_111_111, sumBelow(1_000_000)) { skynet(0, 1_000_000) }

val workloads = listOf(
    Workload("call", "ns/call") { best(1, 10_000_000) { call(it) } },
    Workload("generator", "ns/item") { best(1, 10_000_000) { generator(it) } },
    Workload("yield", "ns/yield") { best(1, 2_000_000, 2_000_000) { yields(it) } },
    Workload("spawn", "ns/child") { best(1, 1_000_000) { spawn(it) } },
    Workload("skynet_1t", "ns/task") { measureSkynet(1) },
    Workload("skynet_2t", "ns/task") { measureSkynet(2) },
    Workload("pingpong_1t", "ns/trip") { best(1, 200_000) { pingpong(it) } },
    Workload("pingpong_2t", "ns/trip") { best(2, 200_000) { pingpong(it) } },
    Workload("pipeline", "ns/item") { best(2, 1_000_000) { pipeline(it) } },
    Workload("mutex", "ns/lock") { best(2, 1_000_000, 1_000_000) { mutex(it) } },
    Workload("flow", "ns/item") { flowFrom { (0 until it).asFlow() } },
    Workload("flow_builder", "ns/item") { flowFrom { flow { for (i in 0 until it) emit(i) } } },
    // Every Kotlin flow is erased, so these two are the same pipeline as "flow".
    Workload("flow_erased", "ns/item") { flowFrom { (0 until it).asFlow() } },
    Workload("flow_all_erased", "ns/item") { flowFrom { (0 until it).asFlow() } },
    Workload("timeout", "ns/op") { best(1, 200_000) { timeout(it) } },
    Workload("cancel", "ns/child") { bestSample(100_000, 300_000) { cancel(100_000) } },
    Workload("latency", "us") { onFairPool(1_500) { latency(it, 500) } },
    Workload("timer_lag", "us") { onFairPool(10_000) { timerLag(it, 1_000, 10) } },
    Workload("parked", "bytes") { parked(1_000_000, ::residentBytes) },
    Workload("parked_heap", "bytes") { parked(1_000_000, ::heapBytes) },
)

fun runInNewProcess(workload: Workload): Boolean {
    val command = listOf(System.getProperty("java.home") + "/bin/java") +
        ManagementFactory.getRuntimeMXBean().inputArguments +
        listOf(
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=dontinline,Kotlin::step",
            "-Dkotlinx.coroutines.scheduler.core.pool.size=2",
            "-Dworkload=${workload.name}",
            "-cp",
            System.getProperty("java.class.path"),
            "Kotlin",
        )
    return ProcessBuilder(command).inheritIO().start().waitFor() == 0
}

fun main(names: Array<String>) {
    val chosen = workloads.find { it.name == System.getProperty("workload") }
    if (chosen != null) {
        println("%s %.2f %s".format(Locale.ROOT, chosen.name, chosen.measure(), chosen.unit))
        return
    }
    val results = workloads.filter { names.isEmpty() || it.name in names }.map(::runInNewProcess)
    exitProcess(if (false in results) 1 else 0)
}
