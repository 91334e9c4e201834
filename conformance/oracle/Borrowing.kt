package oracle

import kotlin.coroutines.Continuation
import kotlin.coroutines.resume
import kotlin.coroutines.suspendCoroutine
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Job
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.job

// Departure 6: a block of a cancelling job outlives the children that it has launched.

/** An unfinished child whose handle is held. */
class Loan(child: Job) {
    var isOpen = true
        private set
    var onEnd: (() -> Unit)? = null

    init {
        child.invokeOnCompletion {
            isOpen = false
            onEnd?.invoke()
        }
    }
}

/** A block that is running, with the loans that it or its finished inner blocks have made. */
class Frame(val stopsCancellation: Boolean) {
    val loans = mutableListOf<Loan>()
}

suspend fun Env.lendTo(child: Job) {
    world.frames.getValue(currentCoroutineContext().job).last().loans += Loan(child)
}

/** Runs [body] as a frame. One that [stopsCancellation] is resumed by it, and waits for nobody. */
suspend fun <T> Env.inFrame(stopsCancellation: Boolean = false, body: suspend () -> T): T {
    val job = currentCoroutineContext().job
    val stack = world.frames.getOrPut(job, ::mutableListOf)
    val frame = Frame(stopsCancellation).also(stack::add)
    try {
        return body()
    } catch (error: Throwable) {
        val open = frame.loans.filter(Loan::isOpen)
        val endsJob = error is CancellationException && stack.none(Frame::stopsCancellation)
        if (open.isNotEmpty() && endsJob) job.cancel(error)
        if (!stopsCancellation && job.isCancelled) awaitEnds(open.filter(Loan::isOpen))
        throw error
    } finally {
        stack.removeAt(stack.lastIndex)
        stack.lastOrNull()?.loans?.addAll(frame.loans)
    }
}

private suspend fun awaitEnds(loans: List<Loan>) {
    if (loans.isEmpty()) return
    var left = loans.size
    suspendCoroutine { waiter: Continuation<Unit> ->
        for (loan in loans) loan.onEnd = { if (--left == 0) waiter.resume(Unit) }
    }
}
