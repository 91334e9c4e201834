import Checks.equal
import galpi.*
import java.io.File
import java.util.concurrent.CompletableFuture
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

/** Runs in a small heap, which a buffer without a bound would overflow. */
object StressTests {
    @JvmStatic fun main(arguments: Array<String>) = Checks.runTests(this)

    // Kotlin cancels, C++ cancels and Kotlin completes the awaited future, in every combination.
    private fun race(calls: Int) = runBlocking(Dispatchers.Default) {
        val completed = AtomicInteger()
        val cancelledByCpp = AtomicInteger()
        val point = Natives.Point(1, "p")
        coroutineScope {
            repeat(LANES) {
                launch {
                    repeat(calls / LANES) { index ->
                        val gate = CompletableFuture<Any>()
                        val job = launch(start = CoroutineStart.UNDISPATCHED) {
                            try {
                                val back = awaitNative { Natives.race(point, gate, index % 4 >= 2, it) }
                                equal(back, point)
                                completed.incrementAndGet()
                            } catch (_: NativeCancelledException) {
                                cancelledByCpp.incrementAndGet()
                            }
                        }
                        launch { gate.complete(point) }
                        repeat(index % 7) { yield() }
                        if (index % 2 == 1) job.cancel()
                        job.join()
                    }
                }
            }
        }
        val cancelledByKotlin = calls - completed.get() - cancelledByCpp.get()
        println("$completed completed, $cancelledByCpp cancelled by C++, $cancelledByKotlin by Kotlin")
        check(completed.get() >= calls / 4)
        listOf(cancelledByCpp.get(), cancelledByKotlin)
    }

    fun testRacesLeaveNothingBehind() {
        race(4000) // Classes that are looked up keep a global reference.
        Checks.globalReferences()
        val before = Checks.globalReferences()
        val residentBefore = residentKilobytes()
        check(race(100_000).all { it > 0 }) { "each side wins some races" }
        equal(Natives.live(), 0)
        // A peer goes just after it has told Java.
        Checks.until { Checks.globalReferences() <= before }
        println("global references: $before before, ${Checks.globalReferences()} after")
        // That leaves the bridge's own objects, which the test cannot count.
        val growth = residentKilobytes() - residentBefore
        println("the resident set grew by $growth kB")
        check(growth < 16_000)
    }

    fun testTenMillionElementsInConstantMemory() = runBlocking {
        val count = 10_000_000L
        var next = 0L
        var early = 0L
        nativeFlow<Long> { Natives.countTo(count, it) }.collect {
            check(it == next++)
            if (it % 1000 == 0L) check(Natives.emitted() <= it + 2 * NativeStream.DEFAULT_CAPACITY)
            if (it == count / 10) early = residentKilobytes()
        }
        equal(next, count)
        val growth = residentKilobytes() - early
        println("the resident set grew by $growth kB")
        check(growth < 32_000) // The rest of the elements alone would take 72,000.
    }

    private const val LANES = 50

    private fun residentKilobytes() =
        File("/proc/self/status").readLines().first { it.startsWith("VmRSS") }.filter(Char::isDigit).toLong()
}
