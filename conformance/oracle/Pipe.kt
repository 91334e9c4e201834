package oracle

import kotlinx.coroutines.Job
import kotlinx.coroutines.channels.BufferOverflow
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.job

/** A value in a channel. [age] rises in the order of sending. */
class Element(val value: Long, val age: Int)

/**
 * A channel of the library, and in front of it the elements that have come back (departure 5).
 * With a [report] none ever does.
 */
class Pipe(
    private val scheduler: Scheduler,
    private val capacity: Int,
    private val overflow: BufferOverflow,
    private val report: ((Long) -> Unit)?,
) {
    val channel = Channel<Element>(capacity, overflow) { element ->
        // On a receiver's own turn, the element can only be the one that it has lost.
        if (scheduler.resumedJob in receivers) giveBack(element) else report?.invoke(element.value)
    }

    private val receivers = mutableSetOf<Job>()
    private val returned = ArrayDeque<Element>()
    private var made = 0
    private var newestSent = 0
    private var isCancelled = false

    /** How many elements are kept, if older ones are dropped. */
    private val window = when {
        capacity == Channel.CONFLATED -> 1
        overflow == BufferOverflow.DROP_OLDEST -> maxOf(capacity, 1)
        else -> null
    }

    fun wrap(value: Long) = Element(value, ++made)

    fun noteSent(element: Element) {
        newestSent = element.age
    }

    fun cancel() {
        isCancelled = true
        returned.clear()
        channel.cancel()
    }

    fun giveBack(element: Element) {
        if (report != null) return report.invoke(element.value)
        if (isCancelled || (window == 1 && element.age != newestSent)) return
        // An empty channel hands it to a waiting receiver, if there is one, or else buffers it.
        if (returned.isEmpty() && channel.isEmpty && channel.trySend(element).isSuccess) {
            if (channel.tryReceive().isFailure) return
        }
        returned += element
        returned.sortBy(Element::age)
    }

    /** The oldest element that has come back and has not been pushed out since. */
    fun peekReturned(): Element? {
        if (window != null && returned.isNotEmpty()) {
            returned += generateSequence { channel.tryReceive().getOrNull() }
            while (returned.size > window) returned.removeFirst()
        }
        return returned.firstOrNull()
    }

    fun takeReturned(): Element? = peekReturned()?.also { returned.removeFirst() }

    /** Runs [operation], which may wait for an element of [channel]. */
    suspend fun <T> receiving(operation: suspend () -> T): T {
        val job = currentCoroutineContext().job
        receivers += job
        try {
            return operation()
        } finally {
            receivers -= job
        }
    }

    suspend fun receive(): Element =
        takeReturned() ?: receiving { withProgramErrors { channel.receive() } }
}
