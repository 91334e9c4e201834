package oracle

import kotlin.coroutines.ContinuationInterceptor
import kotlin.coroutines.CoroutineContext
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.ChannelIterator
import kotlinx.coroutines.channels.ProducerScope
import kotlinx.coroutines.channels.ReceiveChannel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.FlowCollector
import kotlinx.coroutines.flow.channelFlow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.flow.internal.ChannelFlow
import kotlinx.coroutines.flow.zip
import kotlinx.coroutines.job
import kotlinx.coroutines.launch
import kotlinx.coroutines.sync.Semaphore
import kotlinx.coroutines.withContext

private const val NO_BUFFER_ASKED_FOR = -3

/** Departure 7: a cancelled collector gets no more elements from a channel. */
fun checked(source: Flow<Long>): Flow<Long> {
    if (source !is ChannelFlow<Long>) return source
    val upstream = source.dropChannelOperators()
    if (upstream == null || source.capacity != NO_BUFFER_ASKED_FOR) {
        return leavingIfCancelled(source)
    }
    if (upstream is ChannelFlow<*>) return source // It only reads a channel; see checkedChannel().
    return bareFlow {
        val here = currentCoroutineContext()
        val there = here + source.context
        when {
            there == here -> source
            there[ContinuationInterceptor] != here[ContinuationInterceptor] ->
                leavingIfCancelled(source)
            else -> withScopesAround(upstream, source.context)
        }.collect(this)
    }
}

private fun leavingIfCancelled(source: Flow<Long>): Flow<Long> = bareFlow {
    source.collect { element ->
        leaveIfCancelled()
        emit(element)
    }
}

/** A wait for an empty channel unwinds a cancelled caller through the queue. */
private suspend fun leaveIfCancelled() {
    if (!currentCoroutineContext().job.isActive) Channel<Unit>().receive()
}

/** Departure 7 for a flow of [channel]. Each wait has its own frame, as in withProgramErrors. */
fun checkedChannel(channel: ReceiveChannel<Long>) = object : ReceiveChannel<Long> by channel {
    override fun iterator(): ChannelIterator<Long> {
        val elements = channel.iterator()
        return object : ChannelIterator<Long> by elements {
            override suspend fun hasNext(): Boolean {
                if (!channel.isClosedForReceive) leaveIfCancelled()
                return elements.hasNext()
            }
        }
    }
}

/** Departure 11: only a job has a context, so each side of a change of context is a scope. */
private fun withScopesAround(upstream: Flow<Long>, context: CoroutineContext) = bareFlow {
    val scoped = bareFlow { inScope { upstream.collect(this) } }
    scoped.flowOn(context).collect { element -> inScope { emit(element) } }
}

private suspend fun inScope(block: suspend () -> Unit) {
    var hasReturned = false
    try {
        coroutineScope {
            block()
            hasReturned = true
        }
    } catch (cancellation: CancellationException) {
        if (!hasReturned) throw cancellation
    }
}

/** Departure 4: an operator that has stopped [upstream] ends normally, even if cancelled since. */
fun stoppable(upstream: Flow<Long>): Flow<Long> = bareFlow {
    var stop: CancellationException? = null
    try {
        upstream.collect {
            try {
                emit(it)
            } catch (cancellation: CancellationException) {
                stop = cancellation
                throw cancellation
            }
        }
    } catch (later: CancellationException) {
        throw stop ?: later
    }
}

/** Departure 8: after [cause], the action of on_completion cannot be cancelled. */
suspend fun asCleanup(cause: Throwable, action: suspend () -> Unit) {
    try {
        withContext(NonCancellable) { coroutineScope { action() } }
    } catch (_: CancellationException) {
        throw cause
    }
}

/** Departure 9: cancelling a zip reaches its first input without waiting for the second to end. */
fun zipCancellingBoth(
    first: Flow<Long>,
    second: Flow<Long>,
    join: suspend (Long, Long) -> Long,
): Flow<Long> = bareFlow {
    val caller = currentCoroutineContext().job
    val linked = bareFlow {
        val detached = currentCoroutineContext().job
        if (!caller.isActive) detached.cancel()
        val link = Job(parent = caller.children.lastOrNull()) // That is the zip's own scope.
        link.invokeOnCompletion { cause ->
            if (cause != null) detached.cancel(cause as? CancellationException)
        }
        try {
            stoppable(first).collect(this)
        } finally {
            link.complete()
        }
    }
    linked.zip(second, join).collect(this)
}

/** Departure 7 too: nothing more can be sent to such a collector. */
fun ProducerScope<Long>.closeWithCollector() {
    val link = Job(parent = coroutineContext.job.parent)
    link.invokeOnCompletion { cause ->
        if (cause == null) return@invokeOnCompletion
        close(CancellationException())
        while ((this as ReceiveChannel<*>).tryReceive().isSuccess) continue
    }
    coroutineContext.job.invokeOnCompletion { link.complete() }
}

// Departure 10. The library's merges ignore the overflow policy of a buffer that they fuse with.
// These two are built as they are, but on channelFlow, which does not.

fun mergeIntoAnyBuffer(inputs: List<Flow<Long>>): Flow<Long> = channelFlow {
    ensureActive()
    for (input in inputs) launch { input.collect { send(it) } }
}

fun flattenIntoAnyBuffer(inputs: Flow<Flow<Long>>, concurrency: Int): Flow<Long> = channelFlow {
    ensureActive()
    val room = Semaphore(concurrency)
    inputs.collect { input ->
        ensureActive()
        room.acquire()
        launch {
            try {
                input.collect { send(it) }
            } finally {
                room.release()
            }
        }
    }
}

/** Unlike `flow {}`, this checks neither for cancellation nor where it is emitted from. */
private fun bareFlow(block: suspend FlowCollector<Long>.() -> Unit) = object : Flow<Long> {
    override suspend fun collect(collector: FlowCollector<Long>) = collector.block()
}
