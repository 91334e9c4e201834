// The jvm_* workloads of WORKLOADS.md, over galpi or, with -Dpeer=jni, over a bridge written by hand.

import galpi.NativeCall
import galpi.NativeStream
import galpi.awaitNative
import galpi.nativeFlow
import java.util.Locale
import java.util.function.LongConsumer
import kotlin.coroutines.Continuation
import kotlin.coroutines.resume
import kotlin.coroutines.suspendCoroutine
import kotlin.system.exitProcess
import kotlin.system.measureNanoTime
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.runBlocking

interface Contestant {
    suspend fun call(value: Long): Long

    suspend fun sumOfFlow(count: Long): Long
}

object Bridged : Contestant {
    init {
        System.loadLibrary("bench_bridged")
    }

    override suspend fun call(value: Long): Long = awaitNative { echo(value, it) }

    override suspend fun sumOfFlow(count: Long): Long {
        var sum = 0L
        nativeFlow<Long> { countTo(count, it) }.collect { sum += it }
        return sum
    }

    @JvmStatic private external fun echo(value: Long, call: NativeCall<Long>)

    @JvmStatic private external fun countTo(count: Long, stream: NativeStream<Long>)
}

object ByHand : Contestant {
    init {
        System.loadLibrary("bench_by_hand")
    }

    override suspend fun call(value: Long): Long = suspendCoroutine { echo(value, it) }

    override suspend fun sumOfFlow(count: Long): Long {
        var sum = 0L
        countTo(count) { sum += it }
        return sum
    }

    @Suppress("UNCHECKED_CAST")
    @JvmStatic
    fun complete(continuation: Any, value: Long) = (continuation as Continuation<Long>).resume(value)

    @JvmStatic private external fun echo(value: Long, continuation: Any)

    @JvmStatic private external fun countTo(count: Long, consumer: LongConsumer)
}

class Workload(val operations: Long, val unit: String, val run: (Contestant, Long) -> Long)

fun calls(inFlight: Int) = { contestant: Contestant, count: Long ->
    runBlocking {
        List(inFlight) { lane ->
            async {
                var sum = 0L
                for (value in lane.toLong() until count step inFlight.toLong()) sum += contestant.call(value)
                sum
            }
        }.awaitAll().sum()
    }
}

val workloads = mapOf(
    "jvm_call" to Workload(20_000, "ns/call", calls(1)),
    "jvm_call_1000" to Workload(300_000, "ns/call", calls(1000)),
    "jvm_flow" to Workload(3_000_000, "ns/item") { contestant, count ->
        runBlocking { contestant.sumOfFlow(count) }
    },
)

fun main(names: Array<String>) {
    for (name in names.asList().ifEmpty { workloads.keys }) {
        val workload = workloads[name] ?: exitProcess(2)
        val contestant = if (System.getProperty("peer") == "jni") ByHand else Bridged
        val count = workload.operations
        val samples = List(10) {
            measureNanoTime { check(workload.run(contestant, count) == count * (count - 1) / 2) }
        }
        val best = samples.drop(5).min().toDouble() / count
        println("$name %.2f ${workload.unit}".format(Locale.ROOT, best))
    }
}
